import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import check_outputs, deliver
from archc.language import Architecture, shapes
from archc.support.file_kinds import Kind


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
    from archc.data import describe
    from archc.support.settings import Settings
    from archc.workflows.recipes import settled_with_side

    recipe = options.recipe_of(architecture, preset, given)
    check_outputs([(out, Kind.MODEL), report], [given["data"], given["unlabeled"]], given["encoding"])
    describing, settings = (
        {name: given[name] for name in ("size", "encoding")},
        Settings(0, given["threads"], given["memory"]),
    )
    recipe, side = settled_with_side(recipe, given["data"], given["train_limit"], settings, **describing)
    if isinstance(recipe, Architecture):  # an impossible network need not wait for the data
        shapes(recipe, describe(given["data"], least_side=side, **describing).shape)

    from archc.display.report import write_report
    from archc.display.results import result_text
    from archc.workflows.experiment import experiment

    size_is_open, dataset = given["size"] is None, options.load_data(given, side)
    if (out or report) and len(dataset.folds) > 1 and given["fold"] is None:
        raise click.UsageError(f"{dataset.name} gives a model for each of its folds; choose one to keep with --fold")
    if size_is_open and dataset.preprocessing and given["progress"]:
        click.echo("chose images of {}×{}×{}; --size sets another".format(*dataset.preprocessing.shape), err=True)
    result = experiment(recipe, dataset, **given)
    model, files = result.model, []
    if out and model:
        files.append(lambda: model.save(out))
    if report and model:
        files.append(lambda: write_report(report, model, result.evaluation, cluster=given["cluster"]))
    deliver([*files, lambda: click.echo(json.dumps(result.to_dict()) if as_json else result_text(result))])
