"""Adding 30 images, or a new class, to a default model of 5,000 images, beside the time of its fit.

    python benchmarks/updating.py [ROW ...] [--data NAME_OR_PATH] [--no-pretrained]

The refitted head is a plain float64 solution for all centres, with the same filters, axes and settings.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import arguments, compile_kernels, print_header, print_row

import archc
from archc.data import stratified_sample

ROWS = ("images", "class")
HELD, ADDED, NEW_CLASS, SCORED = 5000, 30, 500, 500


def timed(work: Callable[..., Any], *given: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*given, **options), time.perf_counter() - start


def refitted_head(model: archc.Model, images: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Its labels for the test images."""
    embedding, width = model.classifier.embedding, model.choice.width
    added, points = (embedding(model.transform(each), 32).astype(float) for each in (images, test))
    centres, labels = np.vstack([model.classifier.centres, added]), np.r_[model.classes[model.sources.labels], labels]

    def kernel(rows: np.ndarray) -> np.ndarray:
        even = embedding.even_axes
        kept, negated = (rows[:, part] @ centres[:, part].T for part in (slice(even), slice(even, None)))
        return np.exp(width * (kept - 1)) * np.cosh(width * negated)

    truth = labels[:, None] == np.unique(labels)
    weights = np.linalg.solve(kernel(centres) + model.choice.penalty * np.eye(len(truth)), truth - truth.mean(0))
    return np.unique(labels)[(kernel(points) @ weights + truth.mean(0)).argmax(1)]


def main() -> None:
    given = arguments(
        __doc__,
        ROWS,
        data=("cifar10", "a set with a test split"),
        no_pretrained=(False, "without a pretrained network"),
    )
    compile_kernels()
    data = archc.load_data(given.data, data_dir=given.data_dir)
    train, test = data.train, data.test.take(stratified_sample(data.test.labels, SCORED, 0))
    order, last = np.random.default_rng(0).permutation(len(train)), np.unique(train.labels)[-1]
    known, unknown = order[train.labels[order] != last], order[train.labels[order] == last]
    old, rows = train.take(known[:HELD]), {"images": known[HELD : HELD + ADDED], "class": unknown[:NEW_CLASS]}
    model, whole = timed(
        archc.fit, "default", old.images[:], old.labels, pretrained=not given.no_pretrained, cache=False
    )
    print_header(("added", "update", "fit", "share", "labels as a refitted head", "accuracy before", "after"))
    for row in given.rows:
        new = train.take(rows[row])
        result, seconds = timed(archc.update, model, new.images[:], new.labels)
        answers, expected = result.model.predict(test.images), refitted_head(model, new.images, new.labels, test.images)
        shares = seconds / whole, np.mean(answers == expected), *result.scores["all"][1:3]
        print_row(f"{len(new)} images", f"{seconds:.1f} s", f"{whole:.1f} s", *(f"{100 * x:.1f}%" for x in shares))


if __name__ == "__main__":
    main()
