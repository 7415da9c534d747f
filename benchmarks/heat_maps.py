"""Whether the heat maps of KolektorSDD's defects peak on them.

    python benchmarks/heat_maps.py kolektor.csv [FOLD ...]

The table has the columns path, label (good or defect) and group, which is the part. Each picture's mask lies beside it.
The default preset is fitted in five folds of whole parts, and explains the defects that it detects in each.
A cell is one of the pretrained network's patches.
"""

import csv
import math
import sys
import time
from pathlib import Path

import numpy as np
from harness import RESULTS, print_header, print_machine, print_row, saved_path
from PIL import Image

import archc
from archc.plan.ops import Unpack

FOLDS = 5


def fitted(rows: list[dict[str, str]], fold: int) -> archc.Model:
    if not (path := saved_path(f"kolektor-{fold}").with_suffix(".archc")).exists():
        RESULTS.mkdir(exist_ok=True)
        paths, labels, groups = ([row[name] for row in rows] for name in ("path", "label", "group"))
        archc.fit(None, paths, labels, groups=groups).save(path)
    return archc.load(path)


def cells_from_mask(heat: np.ndarray, picture: str, cells: tuple[int, ...]) -> float:
    """From the peak to the mask's nearest pixel."""
    mask = np.asarray(Image.open(picture.removesuffix(".jpg") + "_label.bmp").convert("L")) > 0
    peak = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / heat.shape
    return float(np.linalg.norm(((np.argwhere(mask) + 0.5) / mask.shape - peak) * cells, axis=1).min())


def main(table: Path, folds: list[int]) -> None:
    with table.open(newline="") as file:
        rows = [row | {"path": str(table.parent / row["path"])} for row in csv.DictReader(file)]
    parts = sorted({row["group"] for row in rows})
    print_machine()
    print_header(["Fold", "Defects", "Detected", "Peak within a cell", "Median distance, in cells", "ms an image"])
    for fold in folds:
        model = fitted([row for row in rows if row["group"] not in parts[fold::FOLDS]], fold)
        defects = [row["path"] for row in rows if row["group"] in parts[fold::FOLDS] and row["label"] != "good"]
        reads = (op.output[:2] for chain in model.head.chains for op in chain if isinstance(op, Unpack))
        cells, start = max(reads, key=math.prod), time.perf_counter()
        reasons = archc.why(model, defects)
        pace = 1000 * (time.perf_counter() - start) / len(defects)
        gaps = np.array([cells_from_mask(each.heat, each.path, cells) for each in reasons if each.label != "good"])
        print_row(fold, len(defects), len(gaps), (gaps <= 1).sum(), f"{np.median(gaps):.2f}", f"{pace:.0f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [int(fold) for fold in sys.argv[2:]] or list(range(FOLDS)))
