import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import deliver, with_data_found


@click.command("eval")
@options.model
@options.source()
@options.data_dir
@options.bit_depth
@options.layout
@options.skip_unreadable
@options.threads
@options.cluster
@options.progress
@options.report
@click.option("--scores", type=options.PATH, metavar="FILE", help="Write each image's predictions, as CSV.")
@options.as_json
def evaluate(
    model_file: Path,
    threads: int | None,
    cluster: str | None,
    report: Path | None,
    scores: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Score a saved model on labelled images.

    It takes the data's test split, or else its validation split, or else all of it.

    \b
    Examples:
      archc eval parts.archc --data more-photos/ --report report.html
      archc eval digits.archc --data mnist --json
    """
    from archc.display.report import write_report
    from archc.display.scores import evaluation_text, write_scores
    from archc.model.model import load
    from archc.workflows.evaluate import data_options_of, evaluate

    model = load(model_file, threads=threads)
    given = with_data_found(given | data_options_of(model, given["task"]), [report, scores], [model_file])
    runtime = options.join_cluster(cluster, threads)
    evaluation = evaluate(model, cluster=runtime, **given)
    facts, files = {"architecture": str(model.architecture)} | model.assumptions() | evaluation.to_dict(), []
    if report:
        files.append(lambda: write_report(report, model, evaluation, cluster=runtime))
    if scores:
        files.append(lambda: write_scores(scores, evaluation))
    text = json.dumps(facts) if as_json else f"{model.architecture}\n{evaluation_text(evaluation, model)}"
    deliver([*files, lambda: click.echo(text)])
