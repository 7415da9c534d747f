"""The presets beside a small back-propagated CNN (pip install torch==2.13.0). `plot` draws what `curve` measured."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import (
    REFERENCE,
    RESULTS,
    archc,
    arguments,
    as_npz,
    compile_kernels,
    kept,
    outcome,
    peer,
    print_header,
    print_row,
    save,
    saved_path,
)

FIT_PRESET = "fit", "--no-pretrained", "--preset"  # the CNN too starts from nothing
# Data set, images, and the CNN's options.
ROWS = {
    "cifar10-1000": ("cifar10", 1000, "--epochs", 15),
    "cifar10-10000": ("cifar10", 10_000, "--epochs", 10),
    "cifar10": ("cifar10", None, "--epochs", 3),
    "fashion-mnist": ("fashion-mnist", None, "--epochs", 3),
    "mnist": ("mnist", None, "--epochs", 3, "--no-flip"),
    "cifar100": ("cifar100", None, "--epochs", 3),
}
ROWS |= {f"best-{name}": (name, None, "--epochs", 10) for name in ("cifar10", "cifar100", "fashion-mnist")}
# All of CIFAR-10: for each line of the plot, its points' names and how to measure them.
CURVES = {
    "archc presets": {name: (archc, *FIT_PRESET, name, "--data") for name in ("fast", "default", "best")},
    "the paper's networks in archc": {text: (archc, "fit", text, "--data") for text in ("Km(5,256)-AP2", REFERENCE)},
    "back-propagated CNN": {"1 epoch" if n == 1 else f"{n} epochs": (peer, "cnn", "--epochs", n) for n in (1, 3, 10)},
}


def point_path(name: str, run: Callable[..., dict]) -> Path:
    return saved_path(f"curve-{name}", "cnn" if run is peer else None)


def compare(row: str, data_dir: str | None) -> None:
    name, images, *options = ROWS[row]
    data = as_npz(name, data_dir, images)
    preset = "best" if row.startswith("best") else "default"
    ours, theirs = archc(*FIT_PRESET, preset, "--data", data), peer("cnn", data, *options)
    share = f"{ours['seconds'] / theirs['seconds']:.2f}"
    print_row(row, f"`{ours['architecture']}`", outcome(ours), f"{outcome(theirs)} ({options[1]} epochs)", share)
    if (name, images) == ("cifar10", None):
        save(point_path(preset, archc), ours)
        save(point_path(f"{options[1]} epochs", peer), theirs)


def curve(data_dir: str | None) -> None:
    """Points that the same code has already measured are kept."""
    data = as_npz("cifar10", data_dir)
    for points in CURVES.values():
        for name, (run, *options) in points.items():
            result = kept(point_path(name, run), partial(run, *options, data))
            print_row(name, result.get("architecture", ""), outcome(result), "", "")


def plot() -> None:
    from matplotlib.figure import Figure

    known = {
        name: kept(point_path(name, run), partial(sys.exit, f"this code has not measured {name}; run `curve` first"))
        for points in CURVES.values()
        for name, (run, *_) in points.items()
    }
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for line, names in CURVES.items():
        points = {name: (known[name]["seconds"], 100 * known[name]["accuracy"]) for name in names}
        axes.plot(*zip(*points.values(), strict=True), "o-", label=line)
        for name, point in points.items():
            axes.annotate(name, point, xytext=(6, -10), textcoords="offset points", fontsize=8)
    axes.set(xlabel="seconds to fit and test", ylabel="test accuracy (%)", title="CIFAR-10", xscale="log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(RESULTS / "accuracy-time.png", dpi=110)


def main() -> None:
    given = arguments(__doc__, [*ROWS, "curve", "plot"])
    compile_kernels()
    print_header(("row", "string", "archc", "torch_cnn.py", "share of its time"))
    for row in given.rows:
        if row in ROWS:
            compare(row, given.data_dir)
        elif row == "curve":
            curve(given.data_dir)
        else:
            plot()


if __name__ == "__main__":
    main()
