"""archc beside the same network in PyTorch (pip install torch==2.13.0). The peer needs 13 GB for the full rows."""

import time

import numpy as np
from harness import archc, arguments, as_npz, compile_kernels, outcome, peer, print_header, print_row

# Data set, images, centroids, filters. With 512 centroids and all images, the peer would need more than 24 GB.
ROWS = {
    "reference": ("cifar10", None, 256, 512),
    "images-5000": ("cifar10", 5000, 256, 512),
    "codes-512": ("cifar10", 5000, 512, 512),
    "filters-256": ("cifar10", None, 256, 256),
    "mnist": ("mnist", None, 256, 512),
}


def gemm_flops() -> float:
    matrix, timings = np.ones((4096, 4096), np.float32), []
    for _ in range(3):
        start = time.perf_counter()
        matrix @ matrix
        timings.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(timings)


def main() -> None:
    given = arguments(__doc__, ROWS)
    compile_kernels()
    rate = gemm_flops()
    print_header(("row", "archc", "torch_fwm.py", "speed", f"archc's time in TFLOP at {rate / 1e9:.0f} GFLOP/s"))
    for row in given.rows:
        name, images, codes, filters = ROWS[row]
        data = as_npz(name, given.data_dir, images)
        ours = archc("fit", f"Km(5,{codes})-AP(3,2)-C(3,{filters})-R2-AP2", "--data", data)
        theirs = peer("fwm", data, "--codes", codes, "--filters", filters)
        speed = f"{theirs['seconds'] / ours['seconds']:.1f}×"
        print_row(row, outcome(ours), outcome(theirs), speed, f"{ours['seconds'] * rate / 1e12:.1f}")
        if row == "reference":
            print_row("`Km(5,256)-AP2`", outcome(archc("fit", "Km(5,256)-AP2", "--data", data)), "", "", "")


if __name__ == "__main__":
    main()
