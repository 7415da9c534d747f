"""Fits inside a memory budget, ten times the images, and `explain`'s predictions beside what happens."""

import numpy as np
from harness import (
    REFERENCE,
    RESULTS,
    archc,
    arguments,
    as_npz,
    compile_kernels,
    outcome,
    print_header,
    print_row,
    small_npz,
    write_npz,
)

# A string, its images' side, and their number.
PREDICTED = [
    ("Km(5,256)-AP2", 32, 10_000),
    ("Km(5,256)-MP(3,2)-C(3,256)-R2-AP2", 32, 6000),
    ("Km(9,128)-MP(4,2)-C(3,64)-R2-AP2", 96, 500),
    ("Km(7,64)-MP(4,4)-C(5,128)-R-MP3", 96, 1000),
    ("Rand(3,32)-R-MP(4,4)-C(9,64)-R2-AP2", 96, 1000),
    ("Rand(5,512)-R-C(1,128)-AP(4,2)-C(3,256)-R2-AP4", 32, 4000),
    ("Km(3,64)-[C(3,64)-R2-MP(2,2)]*3", 32, 6000),
    ("Km(5,64)-C(2,128)-AP(3,2)-C(4,128)-R2-L2P2(*)", 32, 4000),
    ("C_PCA(6,64)-R2-AP(6,6)-C_EWM(2,256)-R-AP3-Ridge", 96, 3500),
    ("Flip-Wk(8,128)-R2(0.5)-GP3-Pow(0.5)-Kernel(512)", 32, 15_000),
    ("Flip-Shift(2)-Grey-Wk(4,64)-R2-GP10-Tap(GP3)-Pow(0.5)-Wh(1,64)-Ex(2,1024)-R(0.5)-GP2-Kernel(512)", 32, 4000),
]


def gigabytes(count: float) -> str:
    return f"{count / 1e9:.2f} GB"


def budgets(data_dir: str | None) -> None:
    data = as_npz("cifar10", data_dir)
    print_header(("--memory", "result", "peak RSS"))
    for options in ((), ("--memory", "2GB")):
        result = archc("fit", REFERENCE, "--data", data, *options)
        print_row(options[-1] if options else "default", outcome(result), gigabytes(result["peak_rss"]))


def scaling(data_dir: str | None) -> None:
    small, large = as_npz("cifar10", data_dir), RESULTS / "cifar10-shifted.npz"
    if not large.exists():
        data = dict(np.load(small))
        shifts = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)] + [(0, 2)]
        data["x_train"] = np.concatenate([np.roll(data["x_train"], shift, (1, 2)) for shift in shifts])
        write_npz(large, **data | {"y_train": np.tile(data["y_train"], len(shifts))})
        del data
    print_header(("images, with --memory 6GB", "result", "peak RSS"))
    for images, path in (("50,000", small), ("500,000", large)):
        result = archc("fit", REFERENCE, "--data", path, "--memory", "6GB")
        print_row(images, outcome(result), gigabytes(result["peak_rss"]))


def predictions(data_dir: str | None) -> None:
    print_header(("string", "images", "predicted memory", "÷ measured", "predicted time", "÷ measured"))
    for text, side, images in PREDICTED:
        path = small_npz("cifar10", data_dir, images, side // 32)
        guess, result = archc("explain", text, "--data", path), archc("fit", text, "--data", path)
        print_row(
            f"`{text}`",
            f"{images:,} of {side}×{side}",
            gigabytes(guess["peak_bytes"]),
            f"{guess['peak_bytes'] / result['peak_rss']:.2f}",
            f"{guess['seconds']:.1f} s",
            f"{guess['seconds'] / result['seconds']:.2f}",
        )


ROWS = {"budgets": budgets, "scaling": scaling, "predictions": predictions}

if __name__ == "__main__":
    given = arguments(__doc__, ROWS)
    compile_kernels()
    for row in given.rows:
        ROWS[row](given.data_dir)
        print()
