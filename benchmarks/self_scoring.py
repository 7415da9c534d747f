"""What a fit without a test split spends on scoring itself, and how near that score is to the one on test images.

    python benchmarks/self_scoring.py [SET ...] --data-dir FOLDER

FOLDER holds a folder for each set, as gather_sets.py writes them. The preset is the default, without a pretrained
network, which would hide the cost.
"""

import time
from dataclasses import replace
from pathlib import Path

from gather_sets import SETS
from harness import arguments, compile_kernels, print_header, print_row

import archc


def main() -> None:
    given = arguments(__doc__, SETS)
    compile_kernels()
    print_header(("set", "fit", "fit and cross-validation", "ratio", "cross-validated accuracy", "test accuracy"))
    for name in given.rows:
        data = archc.load_data(Path(given.data_dir, name), least_side=112)
        scored = archc.experiment("default", replace(data, test=None), pretrained=False, cache=False)
        start = time.perf_counter()
        model = archc.fit("default", data.train.images, data.train.labels, pretrained=False, cache=False)
        seconds, accuracy = time.perf_counter() - start, model.score(data.test.images, data.test.labels)
        times = f"{seconds:.1f} s", f"{scored.seconds:.1f} s", f"{scored.seconds / seconds:.2f}"
        print_row(name, *times, f"{100 * scored.accuracy:.1f}%", f"{100 * accuracy:.1f}%")


if __name__ == "__main__":
    main()
