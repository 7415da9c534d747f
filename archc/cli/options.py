"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


DATA_HELP = "sample, cifar10, cifar100, mnist, fashion-mnist, stl10, an .npz file, a folder of images or a CSV file."

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
train_limit = click.option("--train-limit", type=POSITIVE, metavar="N", help="Use a seeded, stratified sample of N.")
size = click.option("--size", type=POSITIVE, metavar="PIXELS", help="Bring image files to this side.")

data = _together(
    click.option("--data", required=True, metavar="NAME|PATH", help=DATA_HELP),
    click.option("--data-dir", type=PATH, help="Where a named data set's files already lie."),
    train_limit,
    click.option("--fold", type=int, metavar="K", help="Of a data set with folds, only this one (from 0)."),
    size,
    click.option("--resize", type=click.Choice(["crop", "pad", "stretch"]), default="crop", help="How, if not square."),
    click.option("--unlabeled", type=PATH, metavar="DIR", help="More images, for the layers that need no labels."),
    click.option("--skip-unreadable", is_flag=True, help="Go on without image files that cannot be read."),
)
planning = _together(
    click.option("--threads", type=POSITIVE, metavar="N", help="Default: all cores."),
    click.option(
        "--memory", metavar="SIZE", help="Budget for the whole process, like 2GB. Default: 70% of what is free."
    ),
    click.option("--optimize/--no-optimize", default=True, help="Rewrite the plan (default), or run it as written."),
)
fitting = _together(
    click.option("--seed", type=int, default=0, metavar="S", help="Default: 0."),
    planning,
    click.option("--cache/--no-cache", default=True, help="Checkpoint finished layers and reuse them (default)."),
    click.option("--progress/--quiet", default=True, help="Show progress on stderr (default)."),
)


def load_data(options: dict[str, Any]) -> Any:
    """Takes the options that say what to load out of `options`, and loads it."""
    from archc.data import load

    reading = {name: options.pop(name) for name in ("data_dir", "size", "resize", "unlabeled", "skip_unreadable")}
    dataset = load(options.pop("data"), threads=options["threads"], **reading)
    for file in dataset.skipped:
        click.echo(f"skipped {file}", err=True)
    return dataset
