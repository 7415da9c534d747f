"""How fast archc loads image files, and in how much memory, and whether they fit as well as arrays do.

python benchmarks/loading.py png --data cifar10 [--data-dir DIR] [--count N]
python benchmarks/loading.py accuracy [--data cifar10] [--data-dir DIR] [--count N] [ARCH]
python benchmarks/loading.py jpeg [--count 2000] [--size 96] [--fit]
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
import numpy as np
from harness import REFERENCE
from PIL import Image

import archc
from archc.data import Split, load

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
    count = min(count, len(train))
    with tempfile.TemporaryDirectory() as root:
        write_pngs(Path(root), train.take(np.arange(count)))
        contenders = {"Pillow loop": pillow_loop, "archc, 1 thread": partial(load, threads=1), "archc": load}
        for name, read in contenders.items():
            seconds = min(timed(read, root) for _ in range(3))
            click.echo(f"{name:16} {seconds:7.3f} s  {seconds / count * 1e6:5.0f} µs a file")


@main.command()
@click.argument("architecture", default=REFERENCE)
@click.option("--data", default="cifar10", help="The data set to write as PNG files.")
@click.option("--data-dir")
@click.option("--count", default=50_000)
def accuracy(architecture: str, data: str, data_dir: str | None, count: int) -> None:
    """One network, fitted on a data set's arrays and on the same images as PNG folders."""
    arrays = load(data, data_dir=data_dir)
    arrays = replace(arrays, train=arrays.train.take(np.arange(min(count, len(arrays.train)))))
    with tempfile.TemporaryDirectory() as root:
        write_pngs(Path(root, "train"), arrays.train)
        write_pngs(Path(root, "test"), arrays.test)
        for name, source in (("arrays", arrays), ("PNG folders", root)):
            result = archc.experiment(architecture, source, cache=False)
            click.echo(f"{name:12} {result.accuracy:.2%}  {result.seconds:.1f} s")


@main.command()
@click.option("--count", default=2_000)
@click.option("--size", default=96)
@click.option("--fit", is_flag=True, help="Also fit the default preset on them, with --memory 2GB.")
def jpeg(count: int, size: int, fit: bool) -> None:
    """A folder of 12-megapixel JPEG files, loaded by a fresh process."""
    with tempfile.TemporaryDirectory() as root:
        photo = Path(root, ".photo.jpg")
        # A child inherits its parent's peak memory on Linux, so the parent never holds the photo.
        in_fresh_process(write_photo, photo)
        for row in range(count):
            os.link(photo, class_folder(Path(root), row % 2) / f"{row}.jpg")
        seconds, peak_bytes = in_fresh_process(load_with_peak, root, size, fit)
        click.echo(
            f"{count} files of {photo.stat().st_size / 1e6:.1f} MB: {seconds:.1f} s, peak {peak_bytes / 1e6:.0f} MB"
        )


def class_folder(root: Path, label: object) -> Path:
    folder = root / str(label)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_pngs(root: Path, split: Split) -> None:
    for row, (image, label) in enumerate(zip(split.images[:], split.labels, strict=True)):
        Image.fromarray(image.squeeze()).save(class_folder(root, label) / f"{row}.png")


def pillow_loop(root: str) -> np.ndarray:
    return np.stack([np.asarray(Image.open(path)) for path in sorted(Path(root).glob("*/*.png"))])


def write_photo(path: Path) -> None:
    """Enlarged noise, which compresses about as well as a photograph."""
    detail = np.random.default_rng(0).integers(0, 256, (PHOTO_SIZE[1] // 8, PHOTO_SIZE[0] // 8, 3), np.uint8)
    Image.fromarray(detail).resize(PHOTO_SIZE).save(path, quality=90)


def load_and_fit(root: str, size: int) -> None:
    """The files are one photograph, and copies would be kept together, so each loaded image gets noise of its own."""
    dataset = load(root, size=size)
    pixels = dataset.train.images[:]
    pixels ^= np.random.default_rng(0).integers(0, 32, pixels.shape, np.uint8)
    archc.experiment(None, replace(dataset, train=replace(dataset.train, images=pixels)), memory="2GB", cache=False)


def load_with_peak(root: str, size: int, fit: bool) -> tuple[float, int]:
    seconds = timed(partial(load_and_fit if fit else load, size=size), root)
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
