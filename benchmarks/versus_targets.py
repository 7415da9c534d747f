"""Numbers and several labels: the default preset beside linear models on a frozen DINOv2, from files to scores.

    pip install torch==2.13.0 transformers scikit-learn
    python benchmarks/versus_targets.py FOLDER [SET ...]

FOLDER holds a folder for each set, as gather_tables.py writes them. Results that the same code has already measured
on the same tables are kept.
"""

import argparse
import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from harness import HERE, kept, measured, peer, print_header, print_machine, print_row, saved_path

TASKS = {"ages": "number", "elpv": "number", "posters": "labels"}
FIGURES = ("mae", "rmse", "r2", "coverage", "mean_average_precision")
PEER = "torch_targets.py"


def result(folder: Path, name: str) -> dict[str, Any]:
    tables = hashlib.sha256(b"".join((folder / f"{split}.csv").read_bytes() for split in ("train", "test")))
    path = saved_path(f"targets-{folder.name}-{tables.hexdigest()[:8]}-{name}", "targets" if name == PEER else None)
    run = (
        partial(peer, "targets", folder)
        if name == PEER
        else partial(measured, HERE / "timed_fit.py", folder, name, "--task")
    )
    return kept(path, partial(run, TASKS[folder.name]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(TASKS)}; default: all")
    parser.add_argument("--presets", nargs="*", default=["default"], help="default: default")
    given = parser.parse_intermixed_args()
    if unknown := sorted(set(given.sets) - set(TASKS)):
        parser.error(f"no such sets: {', '.join(unknown)}")

    print_machine()
    print_header(("set", "", *FIGURES, "seconds", "share of the peer's time"))
    for folder in (given.folder / name for name in given.sets or TASKS):
        results = {name: result(folder, name) for name in (PEER, *given.presets)}
        for name, own in results.items():
            figures = (f"{own[figure]:.4g}" if figure in own else "" for figure in FIGURES)
            share = own["seconds"] / results[PEER]["seconds"]
            print_row(folder.name, name, *figures, f"{own['seconds']:.1f}", f"{share:.2f}")


if __name__ == "__main__":
    main()
