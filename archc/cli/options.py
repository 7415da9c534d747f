"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from archc.workflows.presets import PRESETS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def complete_data(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    from archc.data import NAMED_SETS

    names = [CompletionItem(name) for name in NAMED_SETS if start and name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def _size(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×,*]\s*(\d{1,9}))?\s*", text)):
        raise click.BadParameter(f"{text!r} is not a side, like 64, or a height and a width, like 48x160")
    return int(sides[1]), int(sides[2] or sides[1])


def _one_or_several(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> str | tuple[str, ...] | None:
    return names[0] if len(names) == 1 else names or None


def share(text: str) -> float | None:
    """From 0.95 or 95%. None unless it is above 0, and at most 1."""
    parts = re.fullmatch(r"\s*(\d*[.,]?\d+(?:e-\d{1,2})?)\s*(%?)\s*", text)
    value = float(parts[1].replace(",", ".")) / (100 if parts[2] else 1) if parts else 0
    return value if 0 < value <= 1 else None


def _rate(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is not None and share(text) in (None, 1):
        raise click.BadParameter(f"{text!r} is not a share between 0 and 1, like 0.01 or 1%")
    return None if text is None else share(text)


def source(required: bool = True) -> Decorator:
    return click.option("--data", required=required, metavar="NAME|PATH", shell_complete=complete_data, help=_SOURCES)


_SOURCES = (
    "A folder of images, a .zip or .tar.gz of one, a table (.csv, .jsonl), an .npz or .zarr path, "
    "or sample, cifar10, cifar100, mnist, fashion-mnist or stl10."
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
train_limit = click.option("--train-limit", type=POSITIVE, metavar="N", help="Use a seeded, stratified sample of N.")
size = click.option("--size", callback=_size, metavar="N|HxW", help="Bring image files to N×N, or to H×W.")
bit_depth = click.option(
    "--bit-depth", type=click.IntRange(8, 16), metavar="N", help="The bits in use, of 16-bit files that do not say."
)
data_dir = click.option("--data-dir", type=PATH, help="Where a named data set's files already lie.")
skip_unreadable = click.option("--skip-unreadable", is_flag=True, help="Go on without image files that cannot be read.")
threads = click.option("--threads", type=POSITIVE, metavar="N", help="Default: all cores.")
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Work on a Dask cluster: tcp://host:8786, or local:N to start N workers here."
)
model = click.argument("model_file", metavar="MODEL", type=PATH)
report = click.option("--report", type=PATH, metavar="FILE", help="Also write a report, as one HTML page.")

task = click.option(
    "--task",
    type=click.Choice(["classes", "number", "labels", "anomaly"], case_sensitive=False),
    help="What to learn: a class, numbers, several labels, or good parts only. Default: what the data shows.",
)
layout = _together(
    task,
    click.option("--group-by", metavar="REGEX", help="Images whose paths give the same match stay in one split."),
    click.option("--path-column", metavar="NAME", help="A table's column of paths or ids."),
    click.option(
        "--label-column",
        multiple=True,
        callback=_one_or_several,
        metavar="NAME",
        help="Its column of labels or numbers. Repeat it for several.",
    ),
    click.option("--group-column", metavar="NAME", help="Its column of groups, such as patients or parts."),
    click.option("--split-column", metavar="NAME", help="Its column that says train, validation or test."),
    click.option("--image-dir", type=PATH, metavar="DIR", help="Where its paths start."),
    click.option("--encoding", metavar="NAME", help="Of a table that is not UTF-8, UTF-16 or Windows-1252."),
)
progress = click.option(
    "--progress/--quiet", default=True, help="Show what was read, and progress, on stderr (default)."
)
recipe = _together(
    click.argument("architecture", required=False),
    click.option("--preset", type=click.Choice(list(PRESETS)), help="Instead of a string. With neither: default."),
    click.option(
        "--time", metavar="TIME", help="Instead of either: the best recipe that should take this long, like 2m."
    ),
    click.option("--pretrained/--no-pretrained", default=True, help="Whether a preset may use a pretrained network."),
)
data = _together(
    source(),
    data_dir,
    train_limit,
    click.option("--fold", type=int, metavar="K", help="Of a data set with folds, only this one (from 0)."),
    size,
    click.option(
        "--resize",
        type=click.Choice(["stretch", "pad", "crop"]),
        default="stretch",
        help="How files of another shape get that size. Default: stretch.",
    ),
    bit_depth,
    layout,
    click.option("--unlabeled", type=PATH, metavar="DIR", help="More images, for the layers that need no labels."),
    skip_unreadable,
)
planning = _together(
    threads,
    click.option("--memory", metavar="SIZE", help="Budget for each process, like 2GB. Default: 70% of what is free."),
    click.option("--optimize/--no-optimize", default=True, help="Rewrite the plan (default), or run it as written."),
)
fitting = _together(
    click.option("--seed", type=int, default=0, metavar="S", help="Default: 0."),
    click.option(
        "--class-weight",
        type=click.Choice(["auto", "balanced", "none"]),
        default="auto",
        help="Whether classes count as equally frequent. Default: auto, which is past 3:1.",
    ),
    click.option(
        "--false-alarm-rate",
        callback=_rate,
        metavar="SHARE",
        help="For anomalies: the share of good parts that may be flagged. Default: 5%.",
    ),
    planning,
    cluster,
    click.option("--cache/--no-cache", default=True, help="Checkpoint finished layers and reuse them (default)."),
    progress,
)


def recipe_of(architecture: str | None, preset: str | None) -> str | None:
    if architecture is not None and preset is not None:
        raise click.UsageError("give either an architecture or --preset, which picks one")
    return preset or architecture


def join_cluster(cluster: str | None, threads: int | None) -> Any:
    """The runtime that `--cluster` names, until the command ends."""
    from archc.runtimes import runtime_for

    return click.get_current_context().with_resource(runtime_for(cluster, threads))
