"""How fast archc loads image files, and in how much memory.

python benchmarks/loading.py png --data cifar10 [--data-dir DIR] [--count N]
python benchmarks/loading.py jpeg [--count 2000] [--size 96]
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
import numpy as np
from PIL import Image

from archc.data import load

PHOTO_SIZE = (4000, 3000)
T = TypeVar("T")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--data", default="cifar10", help="The data set to write as PNG files.")
@click.option("--data-dir")
@click.option("--count", default=50_000)
def png(data: str, data_dir: str | None, count: int) -> None:
    """A folder of small PNG files, against a plain Pillow loop."""
    train = load(data, data_dir=data_dir).train
    with tempfile.TemporaryDirectory() as root:
        codes = np.unique(train.labels, return_inverse=True)[1][:count]
        for row, (image, code) in enumerate(zip(train.images[:count], codes, strict=True)):
            Image.fromarray(image.squeeze()).save(class_folder(root, code) / f"{row}.png")
        contenders = {"Pillow loop": pillow_loop, "archc, 1 thread": partial(load, threads=1), "archc": load}
        for name, read in contenders.items():
            seconds = min(timed(read, root) for _ in range(3))
            click.echo(f"{name:16} {seconds:7.3f} s  {seconds / len(codes) * 1e6:5.0f} µs a file")


@main.command()
@click.option("--count", default=2_000)
@click.option("--size", default=96)
def jpeg(count: int, size: int) -> None:
    """A folder of 12-megapixel JPEG files, loaded by a fresh process."""
    with tempfile.TemporaryDirectory() as root:
        photo = Path(root, ".photo.jpg")
        # A child inherits its parent's peak memory on Linux, so the parent never holds the photo.
        in_fresh_process(write_photo, photo)
        for row in range(count):
            os.link(photo, class_folder(root, row % 2) / f"{row}.jpg")
        seconds, peak_bytes = in_fresh_process(load_with_peak, root, size)
        click.echo(
            f"{count} files of {photo.stat().st_size / 1e6:.1f} MB: {seconds:.1f} s, peak {peak_bytes / 1e6:.0f} MB"
        )


def class_folder(root: str, code: int) -> Path:
    folder = Path(root, str(code))
    folder.mkdir(exist_ok=True)
    return folder


def pillow_loop(root: str) -> np.ndarray:
    return np.stack([np.asarray(Image.open(path)) for path in sorted(Path(root).glob("*/*.png"))])


def write_photo(path: Path) -> None:
    """Enlarged noise, which compresses about as well as a photograph."""
    detail = np.random.default_rng(0).integers(0, 256, (PHOTO_SIZE[1] // 8, PHOTO_SIZE[0] // 8, 3), np.uint8)
    Image.fromarray(detail).resize(PHOTO_SIZE).save(path, quality=90)


def load_with_peak(root: str, size: int) -> tuple[float, int]:
    seconds = timed(partial(load, size=size), root)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def timed(read: Callable[[str], object], root: str) -> float:
    start = time.perf_counter()
    read(root)
    return time.perf_counter() - start


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
