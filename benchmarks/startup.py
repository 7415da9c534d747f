"""How long `archc predict` of one image takes as a whole process, against importing Numba and SciPy."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import REFERENCE, arguments
from PIL import Image

import archc

MOST_RATIO = 3


def main() -> None:
    given = arguments(__doc__, network=(REFERENCE, "of the model"), runs=(9, "of which the median counts"))
    # What a linear model has learnt has no bearing on its speed, so a little noise will do.
    images = np.random.default_rng(0).integers(0, 256, (100, 32, 32, 3), np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        model, picture = Path(folder, "model.archc"), Path(folder, "picture.png")
        archc.fit(given.network, images, np.arange(len(images)) % 10, cache=False).save(model)
        Image.fromarray(images[0]).save(picture)
        commands = (["-c", "import numba, scipy.linalg"], ["-m", "archc", "predict", str(model), str(picture)])
        _, *rounds = ([timed(command) for command in commands] for _ in range(given.runs + 1))  # the first may compile
    imports, predict = map(statistics.median, zip(*rounds, strict=True))
    print(f"import numba, scipy.linalg  {imports:.3f} s")
    print(f"archc predict               {predict:.3f} s  {predict / imports:.2f}× (at most {MOST_RATIO}×)")
    sys.exit(predict > MOST_RATIO * imports)


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
