"""`archc audit` beside cleanlab on a frozen DINOv2, after 5% of the labels were changed at random.

    pip install torch==2.13.0 transformers scikit-learn cleanlab
    python benchmarks/versus_cleanlab.py FOLDER SET ... [--seeds 5]

FOLDER is as for versus_probe.py, and each set's training images are audited. A miss is a changed label that is not
among as many top suspects. Each side computes its network's features once for a set: the seconds are those of the first
seed, from the files to the ranking, without imports.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from harness import RESULTS, kept, peer, print_header, print_machine, print_row, saved_path

import archc
from archc.support.locations import cache_root

SHARE = 0.05


def changed(labels: np.ndarray, seed: int) -> np.ndarray:
    random, classes = np.random.default_rng(seed), labels.max() + 1
    rows, noisy = random.choice(len(labels), round(SHARE * len(labels)), replace=False), labels.copy()
    noisy[rows] = (labels[rows] + random.integers(1, classes, len(rows))) % classes
    return noisy


def misses(ranking: list[int], wrong: np.ndarray) -> int:
    return int(wrong.sum() - wrong[ranking[: wrong.sum()]].sum())


def by_archc(files: list[Path], labels: np.ndarray, folder: Path) -> list[int]:
    with (folder / "labels.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("path", "label"), *zip(files, labels, strict=True)])
    return [each.index for each in archc.audit(folder / "labels.csv").wrong_labels]


def by_cleanlab(features: np.ndarray, labels: np.ndarray) -> list[int]:
    """torch_probe.py's classifier, at the penalty that it chooses, gives cleanlab its out-of-fold probabilities."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
    from sklearn.model_selection import cross_val_predict
    from sklearn.preprocessing import StandardScaler

    features = StandardScaler().fit_transform(features)
    search = LogisticRegressionCV(Cs=[0.01, 0.1, 1, 10], cv=3, max_iter=200).fit(features, labels)
    probe = LogisticRegression(C=np.ravel(search.C_)[0], max_iter=200)
    probabilities = cross_val_predict(probe, features, labels, cv=5, method="predict_proba")
    return np.argsort(get_label_quality_scores(labels, probabilities)).tolist()


def measure(rank: Any, labels: np.ndarray, seeds: int) -> dict[str, Any]:
    missed, seconds = [], []
    for seed in range(seeds):
        noisy, start = changed(labels, seed), time.perf_counter()
        missed.append(misses(rank(noisy), noisy != labels))
        seconds.append(time.perf_counter() - start)
    return {"misses": fmean(missed), "seconds": seconds[0]}


def compare(folder: Path, seeds: int) -> tuple[float, ...]:
    """The misses and the seconds, of archc and of the peer."""
    import cleanlab.rank  # noqa: F401
    import sklearn.linear_model  # noqa: F401

    import archc.workflows.audit  # noqa: F401

    files = sorted(folder.absolute().glob("train/*/*"))
    labels = np.unique([file.parent.name for file in files], return_inverse=True)[1]
    path = saved_path(f"features-{folder.name}", "features")
    embedding = kept(path, lambda: peer("features", folder / "train", path.with_suffix(".npy")))
    theirs = measure(lambda noisy: by_cleanlab(np.load(path.with_suffix(".npy")), noisy), labels, seeds)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARCHC_CACHE_DIR"] = scratch  # so that the first seed finds no checkpoint
        ours = measure(lambda noisy: by_archc(files, noisy, Path(scratch)), labels, seeds)
    return ours["misses"], theirs["misses"], ours["seconds"], embedding["seconds"] + theirs["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("sets", nargs="+", metavar="SET")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_root()))  # compiled kernels are kept
    print_machine()
    print_header(("set", "archc's misses", "cleanlab's", "archc's seconds", "cleanlab's"))
    rows = []
    for name in given.sets:
        rows.append(compare(given.folder / name, given.seeds))
        print_row(name, *(f"{figure:.1f}" for figure in rows[-1]))
    print_row("all", *(f"{total:.1f}" for total in np.sum(rows, 0)))


if __name__ == "__main__":
    main()
