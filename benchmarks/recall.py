"""Whether a recall of 0.9 that is set on out-of-fold scores holds on images that the fit has not seen.

    python benchmarks/recall.py [SET ...] --data-dir FOLDER [--no-pretrained]

FOLDER holds malaria/, as gather_sets.py writes it, and kolektor.csv, with the columns path, label and group.
Kolektor has no test split, so each half of its parts is fitted on in turn, and the other half is scored.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import arguments, print_header, print_row

import archc
from archc.data import Dataset, folds

SETS = {"malaria": "malaria", "kolektor": "kolektor.csv"}
WANTED = 0.9


def with_tests(data: Dataset) -> Iterator[Dataset]:
    if data.test:
        yield data
        return
    halves = folds(data.train.labels, 2, 0, data.train.groups)
    for half in (0, 1):
        yield replace(data, train=data.train.take(halves == half), test=data.train.take(halves != half))


def main() -> None:
    given = arguments(__doc__, SETS, no_pretrained=(False, "without a pretrained network"))
    print_header(("set", "class", "recall out of fold", "its interval", "unseen", "false alarms out of fold", "unseen"))
    for name in given.rows:
        data = archc.load_data(Path(given.data_dir, SETS[name]), least_side=126)
        classes, sizes = np.unique(data.train.labels, return_counts=True)
        label = classes[sizes.argmin()]
        for part in with_tests(data):
            result = archc.experiment("default", part, recall={label: WANTED}, pretrained=not given.no_pretrained)
            (threshold,), scored = result.model.thresholds, result.evaluation
            found, own = scored.predictions.labels == label, scored.split.labels == label
            print_row(
                name, label, f"{threshold.recall:.3f}", "{:.3f} to {:.3f}".format(*threshold.recall_interval),
                f"{found[own].mean():.3f} of {own.sum()}", f"{threshold.false_alarms} of {threshold.other_images}",
                f"{found[~own].sum()} of {(~own).sum()}",
            )  # fmt: skip


if __name__ == "__main__":
    main()
