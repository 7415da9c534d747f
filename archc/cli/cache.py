import click

from archc.support.units import format_bytes


@click.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
def cache(action: str) -> None:
    """Show or clear the checkpoints. Downloaded data sets are left alone."""
    from archc.support.cache import entries, folder, size_limit, trim

    if action == "clear":
        trim(0)
    sizes = entries().values()
    used, limit = format_bytes(sum(sizes)), format_bytes(size_limit())
    click.echo(f"{folder()}: {len(sizes)} checkpoints, {used} of at most {limit}")
