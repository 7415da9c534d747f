"""The presets beside a logistic regression on a frozen DINOv2, from files to accuracy.

    pip install torch==2.13.0 transformers scikit-learn matplotlib
    python benchmarks/versus_probe.py FOLDER [SET ...]
    python benchmarks/versus_probe.py FOLDER [SET ...] plot

FOLDER holds a folder for each set, with train/ and test/ class folders, as gather_sets.py writes them. Results that
the same code has already measured on the same files are kept, and `plot` draws them.
"""

import argparse
import hashlib
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from harness import HERE, RESULTS, kept, measured, peer, print_header, print_machine, print_row, saved_path

PEER = "torch_probe.py"
# Each one's options for timed_fit.py.
PRESETS = {"default": ("default",), "no-pretrained": ("default", "--no-pretrained"), "best": ("best",)}

Results = dict[str, dict[str, Any]]  # of one set, for each preset and for the peer


def result_path(folder: Path, name: str) -> Path:
    """Other files under the same set's name have results of their own."""
    files = sorted((str(file.relative_to(folder)), file.stat().st_size) for file in folder.glob("*/*/*"))
    listing = hashlib.sha256(repr(files).encode()).hexdigest()[:8]
    return saved_path(f"probe-{folder.name}-{listing}-{name}", "probe" if name == PEER else None)


def measure(folder: Path, name: str) -> dict[str, Any]:
    return peer("probe", folder) if name == PEER else measured(HERE / "timed_fit.py", folder, *PRESETS[name])


def refuse(folder: Path, name: str) -> dict[str, Any]:
    sys.exit(f"this code has not measured {name} on {folder.name}; run it without `plot` first")


def means(sets: Sequence[Results]) -> Results:
    figures = "accuracy", "balanced_accuracy", "seconds"
    return {name: {figure: fmean(each[name][figure] for each in sets) for figure in figures} for name in sets[0]}


def print_results(title: str, results: Results) -> None:
    for name, result in results.items():
        scores = (f"{100 * result[figure]:.1f}%" for figure in ("accuracy", "balanced_accuracy"))
        share = result["seconds"] / results[PEER]["seconds"]
        print_row(title, name, *scores, f"{result['seconds']:.1f}", f"{share:.2f}")


def plot(sets: Sequence[Results]) -> None:
    from matplotlib.figure import Figure

    points = {name: (mean["seconds"], 100 * mean["accuracy"]) for name, mean in means(sets).items()}
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    ours = sorted(point for name, point in points.items() if name != PEER)
    axes.plot(*zip(*ours, strict=True), "o-", label="archc presets")
    axes.plot(*points[PEER], "s", label="DINOv2-small and a logistic regression")
    for name, point in points.items():
        axes.annotate(" ".join(PRESETS.get(name, [name])), point, xytext=(6, -10), textcoords="offset points", size=8)
    axes.set(xlabel="mean seconds from the files to the accuracy", ylabel="mean test accuracy (%)", xscale="log")
    axes.set_title("One set" if len(sets) == 1 else f"{len(sets)} sets")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    axes.margins(0.2)
    axes.grid(alpha=0.3, which="both")
    axes.legend(loc="lower left")
    figure.savefig(RESULTS / "probe.png", dpi=110)
    print(f"\ndrew {RESULTS / 'probe.png'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("sets", nargs="*", metavar="SET", help="default: all that are there")
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS), help="default: all")
    given = parser.parse_intermixed_args()
    there = sorted(train.parent.name for train in given.folder.glob("*/train") if train.with_name("test").is_dir())
    names = [name for name in dict.fromkeys(given.sets) if name != "plot"] or there
    if not there:
        parser.error(f"{given.folder} holds no folder with train/ and test/ in it")
    if unknown := sorted(set(names) - set(there)):
        parser.error(f"no such sets: {', '.join(unknown)}; there are {', '.join(there)}")

    print_machine()
    print_header(("set", "", "accuracy", "balanced accuracy", "seconds", "share of the peer's time"))
    missing, sets = refuse if "plot" in given.sets else measure, []
    for folder in (given.folder / name for name in names):
        runs = (*given.presets, PEER)
        sets.append({name: kept(result_path(folder, name), partial(missing, folder, name)) for name in runs})
        print_results(folder.name, sets[-1])
    print_results("mean", means(sets))  # so the share is that of the total times
    if "plot" in given.sets:
        plot(sets)


if __name__ == "__main__":
    main()
