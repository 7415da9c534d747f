import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import deliver, with_data_found
from archc.support.file_kinds import Kind
from archc.workflows.presets import as_recipe


@click.command()
@options.recipe
@options.data
@options.fitting
@click.option("--out", type=options.PATH, metavar="FILE", help="Save the model.")
@options.report
@options.as_json
def fit(
    architecture: str | None, preset: str | None, out: Path | None, report: Path | None, as_json: bool, **given: Any
) -> None:
    """Fit a network, and score it on images that it has not seen.

    Without an ARCHITECTURE, a preset picks one. Data without a test split is scored on a part that is left out, or
    cross-validated if it is small, and then fitted whole.

    \b
    Examples:
      archc fit --data photos/ --out parts.archc
      archc fit --preset fast --data labels.csv --size 64 --report report.html
      archc fit "Km(5,256)-AP(3,2)-C(3,512)-R2-AP2" --data cifar10
      archc fit "Km(5,64)-AP3" --data digits.npz --train-limit 1000 --json
    """
    recipe = options.recipe_of(architecture, preset)
    as_recipe(recipe, given["pretrained"], given["time"])  # a slip in the string need not wait for the imports
    given = with_data_found(given, [(out, Kind.MODEL), report])

    from archc.display.report import write_report
    from archc.display.results import result_text
    from archc.workflows.experiment import experiment

    given["cluster"] = options.join_cluster(given["cluster"], given["threads"])
    result = experiment(recipe, one_model=bool(out or report), **given)
    model, files = result.model, []
    if out and model:
        files.append(lambda: model.save(out))
    if report and model:
        files.append(lambda: write_report(report, result, cluster=given["cluster"]))
    deliver([*files, lambda: click.echo(json.dumps(result.to_dict()) if as_json else result_text(result))])
