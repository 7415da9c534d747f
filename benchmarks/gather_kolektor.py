"""Writes KolektorSDD in MVTec's layout: the good pictures of parts 1 to 25 to fit on, and all of the others to test on.

    python benchmarks/gather_kolektor.py SOURCE TARGET

SOURCE holds the folders kos01 to kos50, one for each part. Pictures are saved as PNG, which is all that anomalib reads.
"""

import sys
from pathlib import Path

from PIL import Image

LAST_TRAINING_PART = 25
REPEATED_PARTS = 26, 34  # copies of 1 and 27


def main(source: Path, target: Path) -> None:
    for file in sorted(source.glob("kos*/*.jpg")):
        part, mask = int(file.parent.name.removeprefix("kos")), Image.open(file.with_name(f"{file.stem}_label.bmp"))
        split, kind = "train" if part <= LAST_TRAINING_PART else "test", "crack" if mask.getbbox() else "good"
        if part in REPEATED_PARTS or (split, kind) == ("train", "crack"):
            continue
        name = f"{file.parent.name}_{file.stem}"
        masks = {f"ground_truth/crack/{name}_mask.png": mask} if kind == "crack" else {}
        for path, picture in ({f"{split}/{kind}/{name}.png": Image.open(file)} | masks).items():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            picture.save(target / path, compress_level=1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
