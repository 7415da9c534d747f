import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import check_outputs
from archc.support.file_kinds import Kind


@click.command()
@options.model
@click.option("--max-size", required=True, metavar="SIZE", help="Of the small model's file, like 10MB.")
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="Save the small model.")
@options.source(required=False)
@options.data_dir
@options.bit_depth
@options.layout
@options.skip_unreadable
@options.threads
@options.progress
@options.as_json
def shrink(model_file: Path, out: Path, threads: int | None, as_json: bool, **given: Any) -> None:
    """Trade a little accuracy for a small, quick model, and print the trade.

    With --data, both models are scored on it, as by eval. Without, their agreement is given.

    \b
    Examples:
      archc shrink parts.archc --max-size 10MB --out small.archc
      archc shrink parts.archc --max-size 2MB --out small.archc --data photos/
    """
    check_outputs([(out, Kind.MODEL)], [model_file], **given)

    from archc.display.shrinkage import shrinkage_text
    from archc.model.model import load
    from archc.workflows.shrink import shrink

    result = shrink(load(model_file, threads=threads), **given)
    result.model.save(out)
    click.echo(json.dumps(result.to_dict()) if as_json else shrinkage_text(result))
