"""Small data sets for the tasks other than classes, as users keep them."""

import numpy as np
from pictures import stripes
from PIL import Image

SHAPE = (24, 28, 3)
STRINGS = {
    "number": "Km(3,8)-AP2-Kernel(8)",
    "labels": "Km(3,8)-AP2-Kernel(16)",
    "anomaly": "Wk(3,8)-R2-AP(4,2)",
}
LEADING = {"number": "mae", "labels": "mean_average_precision", "anomaly": "auroc"}


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def _write_table(root, images, columns, tests):
    lines = [",".join(["path", *columns, "split"])]
    for row, image in enumerate(images):
        save(root / "images" / f"{row:03}.png", image)
        cells = (str(column[row]) for column in columns.values())
        lines.append(",".join([f"images/{row:03}.png", *cells, "test" if row < tests else "train"]))
    (root / "table.csv").write_text("\n".join(lines))
    return root / "table.csv"


def _overlaid(strengths, random):
    """Stripes of each direction, as strong as the columns say."""
    waves = (stripes([2 * n] * len(own), SHAPE, 0, n) - 128.0 for n, own in enumerate(strengths.T))
    pixels = 128 + sum(own[:, None, None, None] * wave for own, wave in zip(strengths.T, waves, strict=True))
    return np.clip(pixels + random.normal(0, 20, pixels.shape), 0, 255).astype(np.uint8)


def write_numbers(root, count=160, tests=40):
    random = np.random.default_rng(0)
    strengths = random.uniform(0.1, 0.7, (count, 2))
    columns = {"upright": (100 * strengths[:, 0]).round(1), "level": strengths[:, 1].round(3)}
    return _write_table(root, _overlaid(strengths, random), columns, tests)


def write_labels(root, count=160, tests=40):
    random = np.random.default_rng(0)
    marks = (random.random((count, 2)) < (0.5, 0.3)).astype(int)
    return _write_table(root, _overlaid(0.5 * marks, random), {"upright": marks[:, 0], "<b>level": marks[:, 1]}, tests)


def write_parts(root, good=60, tests=10):
    """In MVTec's layout."""
    random, images = np.random.default_rng(0), iter(stripes([0] * (good + 3 * tests), SHAPE))
    for number in range(good + tests):
        save(root / ("train" if number < good else "test") / "good" / f"{number:03}.png", next(images))
    for name, direction in (("dent", 1), ("crack", 2)):
        for number in range(tests):
            mask, (y, x) = np.zeros(SHAPE[:2], bool), random.integers(2, 14, 2)
            mask[y : y + 8, x : x + 8] = True
            image = np.where(mask[..., None], stripes([direction], SHAPE, seed=number)[0], next(images))
            save(root / "test" / name / f"{number:03}.png", image)
            save(root / "ground_truth" / name / f"{number:03}_mask.png", mask)
    return root


WRITERS = {"number": write_numbers, "labels": write_labels, "anomaly": write_parts}
