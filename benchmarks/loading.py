"""How fast archc loads image files, and in how much memory, and whether they fit as well as arrays do."""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from harness import REFERENCE, arguments
from PIL import Image

import archc
from archc.data import Split, load

PHOTO_SIZE = (4000, 3000)
T = TypeVar("T")


def png(given: Namespace) -> None:
    """A folder of small PNG files, against a plain Pillow loop."""
    train = load(given.data, data_dir=given.data_dir).train
    count = min(given.images, len(train))
    with tempfile.TemporaryDirectory() as root:
        write_pngs(Path(root), train.take(np.arange(count)))
        contenders = {"Pillow loop": pillow_loop, "archc, 1 thread": partial(load, threads=1), "archc": load}
        for name, read in contenders.items():
            seconds = min(timed(read, root) for _ in range(3))
            print(f"{name:16} {seconds:7.3f} s  {seconds / count * 1e6:5.0f} µs a file")


def accuracy(given: Namespace) -> None:
    """One network, fitted on a data set's arrays and on the same images as PNG folders."""
    arrays = load(given.data, data_dir=given.data_dir)
    arrays = replace(arrays, train=arrays.train.take(np.arange(min(given.images, len(arrays.train)))))
    with tempfile.TemporaryDirectory() as root:
        write_pngs(Path(root, "train"), arrays.train)
        write_pngs(Path(root, "test"), arrays.test)
        for name, source in (("arrays", arrays), ("PNG folders", root)):
            result = archc.experiment(given.network, source, cache=False)
            print(f"{name:12} {result.accuracy:.2%}  {result.seconds:.1f} s")


def jpeg(given: Namespace) -> None:
    """A folder of 12-megapixel JPEG files, loaded by a fresh process."""
    with tempfile.TemporaryDirectory() as root:
        photo = Path(root, ".photo.jpg")
        # A child inherits its parent's peak memory on Linux, so the parent never holds the photo.
        in_fresh_process(write_photo, photo)
        for row in range(given.photos):
            os.link(photo, class_folder(Path(root), row % 2) / f"{row}.jpg")
        seconds, peak_bytes = in_fresh_process(load_with_peak, root, given.size, given.fit)
        megabytes = photo.stat().st_size / 1e6
        print(f"{given.photos} files of {megabytes:.1f} MB: {seconds:.1f} s, peak {peak_bytes / 1e6:.0f} MB")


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
    noisy = replace(dataset, train=replace(dataset.train, images=pixels))
    archc.experiment(None, noisy, pretrained=False, memory="2GB", cache=False)


def load_with_peak(root: str, size: int, fit: bool) -> tuple[float, int]:
    seconds = timed(partial(load_and_fit if fit else load, size=size), root)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def timed(read: Callable[[str], object], root: str) -> float:
    start = time.perf_counter()
    read(root)
    return time.perf_counter() - start


def in_fresh_process(function: Callable[..., T], *values: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *values).result()


def main() -> None:
    rows = {row.__name__: row for row in (png, accuracy, jpeg)}
    given = arguments(
        __doc__,
        rows,
        data=("cifar10", "what png and accuracy write as PNG files"),
        images=(50_000, "for png and accuracy"),
        network=(REFERENCE, "for accuracy"),
        photos=(2000, "for jpeg"),
        size=(96, "that jpeg loads them at"),
        fit=(False, "jpeg also fits the default preset on them, with --no-pretrained --memory 2GB"),
    )
    for row in given.rows:
        rows[row](given)


if __name__ == "__main__":
    main()
