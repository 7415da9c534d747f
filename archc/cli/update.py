import json
from pathlib import Path
from typing import Any

import click

from archc.cli import options
from archc.cli.outputs import check_outputs
from archc.support.file_kinds import Kind


@click.command()
@options.model
@click.argument("more", nargs=-1, metavar="")  # an option cannot take what a shell makes of --remove *.jpg
@click.option("--add", metavar="DATA", shell_complete=options.complete_data, help="Labelled images, as --data takes.")
@click.option("--label", metavar="CLASS", help="The class of all that --add names, which is then a file or any folder.")
@click.option("--remove", multiple=True, metavar="PATH...", help="Training images, folders of them, or classes.")
@click.option("--out", type=options.PATH, required=True, metavar="FILE", help="Save the new model.")
@options.bit_depth
@options.layout
@options.skip_unreadable
@options.threads
@options.progress
@options.as_json
def update(
    model_file: Path, more: tuple[str, ...], add: str | None, label: str | None, remove: tuple[str, ...], out: Path,
    threads: int | None, as_json: bool, **given: Any,
) -> None:  # fmt: skip
    """Add images or classes to a model, or make it forget some, without a new fit.

    Only the classifier is solved again, so the old pictures are not needed. It must be a Kernel or a Blend, as those
    of the presets are.

    \b
    Examples:
      archc update parts.archc --add new-photos/ --out parts-2.archc
      archc update parts.archc --add dents/ --label dent --out parts-2.archc
      archc update parts.archc --remove good/017.jpg good/233.jpg --out parts-2.archc
    """
    if more and not remove:
        raise click.UsageError(f"{more[0]} follows no --remove, and --add takes one folder, table or archive")
    if label is not None and add is None:
        raise click.UsageError("--label names the class of the images that --add gives")
    check_outputs([(out, Kind.MODEL)], [model_file, add], **given)

    from archc.display.update import update_text
    from archc.model.model import load
    from archc.workflows.update import update

    result = update(load(model_file, threads=threads), add, label, remove=remove + more, **given)
    result.model.save(out)
    click.echo(json.dumps(result.to_dict()) if as_json else update_text(result))
