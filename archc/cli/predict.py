import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import check_outputs
from archc.support.output_files import write_whole
from archc.support.tables import printable


@click.command()
@options.model
@click.argument("images", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--top", type=options.POSITIVE, default=1, metavar="K", help="Give the K most probable classes.")
@click.option("--csv", type=options.PATH, metavar="FILE", help="Also write the table as CSV.")
@click.option(
    "--why",
    "page",
    type=options.PATH,
    metavar="PAGE.html",
    help="Also write a page of heat maps and of the training images that weighed most, for up to 1,000 images.",
)
@click.option("--training-folder", type=options.PATH, metavar="DIR", help="Where --why finds those, if not nearby.")
@options.as_json
@options.bit_depth
@options.skip_unreadable
@options.threads
@options.cluster
def predict(
    model_file: Path,
    images: tuple[str, ...],
    csv: Path | None,
    page: Path | None,
    training_folder: Path | None,
    as_json: bool,
    threads: int | None,
    **given: Any,
) -> None:
    """Apply a model to image files, and to all images below folders.

    Each gets a class, numbers with their 90% intervals, its labels, or an anomaly score, as the model's task is.

    \b
    Examples:
      archc predict parts.archc photo.jpg
      archc predict parts.archc new/ --top 3 --csv out.csv
      archc predict parts.archc photo.jpg --why why.html
    """
    from archc.display.predictions import predictions_csv, predictions_text
    from archc.model.model import load
    from archc.workflows.evaluate import check_top, predict_files

    if training_folder and not page:
        raise click.UsageError("--training-folder goes with --why")
    check_outputs([csv, page], [model_file, *images])
    model = load(model_file, threads=threads)
    if page:
        from archc.results.file_predictions import about_files
        from archc.workflows.why import why

        check_top(model, given["top"])
        reading = {name: given[name] for name in ("bit_depth", "skip_unreadable")}
        reasons = why(model, images, page, training_folder=training_folder, near=model_file, **reading)
        if reasons.remark:
            click.echo(printable(f"{page} shows heat maps alone, because {reasons.remark}"), err=True)
        paths = [each.path for each in reasons.images]
        predictions = about_files(paths, reasons.predictions, reasons.skipped, given["top"])
    else:
        predictions = predict_files(model, images, **given)
    for file in predictions.skipped:
        click.echo(printable(f"skipped {file}"), err=True)
    if csv:
        write_whole(csv, predictions_csv(predictions))
    click.echo(f"[{', '.join(map(json.dumps, predictions.records()))}]" if as_json else predictions_text(predictions))
