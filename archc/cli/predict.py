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
@options.as_json
@options.bit_depth
@options.skip_unreadable
@options.threads
@options.cluster
def predict(
    model_file: Path, images: tuple[str, ...], csv: Path | None, as_json: bool, threads: int | None, **given: Any
) -> None:
    """Label image files, and all images below folders.

    \b
    Examples:
      archc predict parts.archc photo.jpg
      archc predict parts.archc new/ --top 3 --csv out.csv
    """
    from archc.display.predictions import predictions_csv, predictions_text
    from archc.model.model import load
    from archc.workflows.evaluate import predict_files

    check_outputs([csv], [model_file, *images])
    model = load(model_file, threads=threads)
    predictions = predict_files(model, images, **given)
    for file in predictions.skipped:
        click.echo(printable(f"skipped {file}"), err=True)
    if csv:
        write_whole(csv, predictions_csv(predictions))
    click.echo(json.dumps(predictions.to_list()) if as_json else predictions_text(predictions))
