"""torch_probe.py's features, with a ridge regression for numbers, or with a logistic regression for each label.

    pip install torch==2.13.0 transformers scikit-learn pillow
    python torch_targets.py FOLDER number|labels

FOLDER holds train.csv and test.csv, with a path and then the targets. Prints one JSON line with the test scores and
the seconds from the files to those scores. Importing and loading the network are not counted.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import numpy as np
from sklearn import metrics
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from torch_probe import embed
from transformers import AutoModel

SIZE = 224


def read(table: Path) -> tuple[list[Path], np.ndarray]:
    _, *rows = csv.reader(table.read_text().splitlines())
    return [table.parent / row[0] for row in rows], np.array([row[1:] for row in rows], float)


def number(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    values = RidgeCV(np.logspace(-1, 5, 13)).fit(x, y).predict(x_test)
    scores = {"mae": metrics.mean_absolute_error, "rmse": metrics.root_mean_squared_error, "r2": metrics.r2_score}
    return {name: score(truth, values) for name, score in scores.items()}


def labels(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    each = LogisticRegressionCV(Cs=[0.0001, 0.001, 0.01, 0.1], cv=3, max_iter=200, scoring="neg_log_loss")
    probabilities = OneVsRestClassifier(each).fit(x, y.astype(int)).predict_proba(x_test)
    return {"mean_average_precision": metrics.average_precision_score(truth, probabilities)}


def main() -> None:
    tasks = {"number": number, "labels": labels}
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=tasks)
    args = parser.parse_args()
    network = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    start = time.perf_counter()
    (train, y), (test, truth) = (read(args.folder / f"{split}.csv") for split in ("train", "test"))
    scaler = StandardScaler()
    x, x_test = scaler.fit_transform(embed(network, train, SIZE)), scaler.transform(embed(network, test, SIZE))
    scores = tasks[args.task](x.astype(float), y, x_test.astype(float), truth)
    print(json.dumps(scores | {"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
