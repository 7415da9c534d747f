"""Adding 30 images, or a new class, to a default model of 5,000 CIFAR-10 images, beside a whole new fit.

The refitted head is a plain float64 solution for all images, with the same filters, axes and settings.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import arguments, as_npz, compile_kernels, print_header, print_row

import archc

ROWS = ("images", "class")
HELD, ADDED, SCORED = 5000, 30, 2000


def timed(work: Callable[..., Any], *given: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*given, **options), time.perf_counter() - start


def refitted_head(model: archc.Model, images: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    embedding, width = model.classifier.embedding, model.choice.width
    centres, points = (embedding(model.transform(each), 32).astype(float) for each in (images, test))

    def kernel(rows: np.ndarray) -> np.ndarray:
        even = embedding.even_axes
        kept, negated = (rows[:, part] @ centres[:, part].T for part in (slice(even), slice(even, None)))
        return np.exp(width * (kept - 1)) * np.cosh(width * negated)

    truth = np.eye(labels.max() + 1)[labels]
    weights = np.linalg.solve(kernel(centres) + model.choice.penalty * np.eye(len(truth)), truth - truth.mean(0))
    return (kernel(points) @ weights + truth.mean(0)).argmax(1)


def main() -> None:
    given = arguments(__doc__, ROWS)
    compile_kernels()
    data = np.load(as_npz("cifar10", given.data_dir, 6000))
    images, labels, test, truth = data["x_train"], data["y_train"], data["x_test"][:SCORED], data["y_test"][:SCORED]
    print_header(("added", "update", "new fit", "share", "labels as a refitted head", "accuracy", "of the new fit"))
    for row in given.rows:
        if row == "images":
            old, new = np.arange(HELD), np.arange(HELD, HELD + ADDED)
        else:
            old, new = np.flatnonzero(labels < 9)[:HELD], np.flatnonzero(labels == 9)[: HELD // 9]
        both, model = np.r_[old, new], archc.fit("default", images[old], labels[old])
        result, seconds = timed(archc.update, model, images[new], labels[new])
        refit, whole = timed(archc.fit, "default", images[both], labels[both], cache=False)
        answers = result.model.predict(test)
        shares = seconds / whole, np.mean(answers == refitted_head(model, images[both], labels[both], test))
        shares += np.mean(answers == truth), refit.score(test, truth)
        print_row(f"{len(new)} images", f"{seconds:.1f} s", f"{whole:.1f} s", *(f"{100 * x:.1f}%" for x in shares))


if __name__ == "__main__":
    main()
