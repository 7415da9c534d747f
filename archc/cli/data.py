import json
from typing import Any

import click

from archc.cli import options


@click.command()
@click.argument("source", metavar="PATH", required=False, shell_complete=options.complete_data)
@click.option("--data", "flagged", hidden=True)  # as the other commands take it
@options.data_dir
@options.size
@options.layout
@options.as_json
def data(source: str | None, flagged: str | None, as_json: bool, **given: Any) -> None:
    """Say what a fit would read: the splits, classes, sizes and groups, and all that it would pass over.

    \b
    Examples:
      archc data photos/
      archc data export.zip --label-column diagnosis --json
    """
    from archc.display.inventory import count_table, inventory_text
    from archc.workflows.explain import describe_data

    if (source is None) == (flagged is None):
        raise click.UsageError("give one PATH, or the name of a data set")
    found = describe_data(flagged if source is None else source, **given)
    click.echo(
        json.dumps(found.to_dict())
        if as_json
        else f"{inventory_text(found, given['size'] is None)}\n\n{count_table(found)}"
    )
