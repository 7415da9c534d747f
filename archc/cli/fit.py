import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import deliver, with_data_found
from archc.support.file_kinds import Kind
from archc.workflows.presets import as_recipe


def _recalls(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, float] | None:
    recalls: dict[str, float] = {}
    for text in texts:
        name, _sign, number = text.rpartition("=")
        if not (name := name.rstrip()) or not (share := options.share(number)):
            raise click.BadParameter(f"{text!r} is not a class and a share of at most 1, like defect=0.95")
        if recalls.setdefault(name, share) != share:
            raise click.BadParameter(f"{name!r} is given two recalls")
    return recalls or None


@click.command()
@options.recipe
@options.data
@options.fitting
@click.option(
    "--recall",
    multiple=True,
    callback=_recalls,
    metavar="CLASS=SHARE",
    help="Set the decision to find this share of it.",
)
@click.option("--max-size", metavar="SIZE", help="Shrink the model if its file would be larger, like 10MB.")
@click.option("--out", type=options.PATH, metavar="FILE", help="Save the model.")
@options.report
@click.option("--scores", type=options.PATH, metavar="FILE", help="Write the out-of-fold predictions, as CSV.")
@options.as_json
def fit(
    architecture: str | None,
    preset: str | None,
    out: Path | None,
    report: Path | None,
    scores: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Fit a network, and score it on images that it has not seen.

    Without an ARCHITECTURE, a preset picks one. Data without a test split is scored on a part that is left out, or
    cross-validated if it is small, and then fitted whole.

    \b
    Examples:
      archc fit --data photos/ --out parts.archc
      archc fit --data parts/ --recall defect=0.95 --scores scores.csv
      archc fit --data ages.csv --task number --out ages.archc
      archc fit --data good-parts/ --task anomaly --false-alarm-rate 1% --out line.archc
      archc fit --preset fast --data labels.csv --size 64 --report report.html
      archc fit "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10
      archc fit "Km(5,64)-AP3" --data digits.npz --train-limit 1000 --json
    """
    recipe = options.recipe_of(architecture, preset)
    as_recipe(recipe, given["pretrained"], given["time"])  # a slip in the string need not wait for the imports
    given = with_data_found(given, [(out, Kind.MODEL), report, scores])

    from archc.display.report import write_report
    from archc.display.results import result_text
    from archc.display.scores import write_scores
    from archc.workflows.experiment import experiment

    given["cluster"] = options.join_cluster(given["cluster"], given["threads"])
    result = experiment(recipe, one_model=bool(out or report or scores), out_of_fold=bool(report or scores), **given)
    model, files = result.model, []
    if out and model:
        files.append(lambda: model.save(out))
    if report and model:
        files.append(lambda: write_report(report, result, cluster=given["cluster"]))
    if scores:
        files.append(lambda: write_scores(scores, result))
    deliver([*files, lambda: click.echo(json.dumps(result.to_dict()) if as_json else result_text(result))])
