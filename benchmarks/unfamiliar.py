"""How often the default preset flags its own test images, other sets' pictures, blank frames and noise.

    python benchmarks/unfamiliar.py [SET ...] --data-dir FOLDER [--no-pretrained]

FOLDER holds a folder for each set, with train/ and test/ class folders, as gather_sets.py writes them.
"""

import random
import time
from pathlib import Path

import numpy as np
from gather_sets import SETS
from harness import arguments, print_header, print_row

import archc

OF_EACH_OTHER_SET = 15
TIMED_IMAGES = 48


def frames(shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    draws = np.random.default_rng(0)
    noise = [draws.integers(0, 256, (5, *shape)), draws.normal(128, 30, (5, *shape)).clip(0, 255)]
    return {"blank": np.stack([np.full(shape, level) for level in (0, 64, 128, 255)]), "noise": np.concatenate(noise)}


def added_time(model: archc.Model, images: np.ndarray) -> float:
    """The share that the flag adds to the probabilities alone, by the best of a few turns each."""
    seconds = np.empty((3, 2))
    for turn, way in np.ndindex(seconds.shape):
        start = time.perf_counter()
        (model.predict_proba, model.predictions)[way](images)
        seconds[turn, way] = time.perf_counter() - start
    return seconds[:, 1].min() / seconds[:, 0].min() - 1


def main() -> None:
    given = arguments(__doc__, SETS, no_pretrained=(False, "without a pretrained network"))
    tests = {name: sorted(Path(given.data_dir).glob(f"{name}/test/*/*")) for name in SETS}
    print_header(("set", "own test images", "other sets", "blank frames", "noise", "added time"))
    for name in given.rows:
        train = sorted(Path(given.data_dir).glob(f"{name}/train/*/*"))
        model = archc.fit("default", train, [file.parent.name for file in train], pretrained=not given.no_pretrained)
        others = [files for other, files in tests.items() if other != name and files]
        foreign = [file for files in others for file in random.Random(0).sample(files, OF_EACH_OTHER_SET)]
        kinds = tests[name], foreign, *(images.astype(np.uint8) for images in frames(model.input_shape).values())
        flagged = (f"{100 * model.unfamiliar(images).mean():.1f}%" for images in kinds)
        timed = np.resize(kinds[-1], (TIMED_IMAGES, *model.input_shape))
        print_row(name, *flagged, f"{100 * added_time(model, timed):.1f}%")


if __name__ == "__main__":
    main()
