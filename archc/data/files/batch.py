"""Decodes many files in parallel into one temporary file, and keeps account of those that fail."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from archc.data.dataset import Unreadable
from archc.data.failures import reason
from archc.data.files.conform import conform
from archc.data.files.decode import Header, decode, read_header
from archc.data.files.sizing import choose_preprocessing
from archc.data.images import ScratchImages
from archc.data.preprocessing import WHITE_16, Preprocessing, white_of_16_bit
from archc.errors import DataError

_PIXELS_IN_FLIGHT = 64_000_000  # over all threads, each pixel taking about 12 bytes
_PIXELS_PER_TASK = 4_000_000  # little enough for Ctrl-C to act at once
_MOST_FILES_PER_TASK = 128


class Batch:
    """Image files, numbered by row. Making one reads their headers."""

    def __init__(self, paths: Sequence[str], threads: int | None = None) -> None:
        self._paths = paths
        self._threads = threads or os.cpu_count() or 1
        self._headers: dict[int, Header] = {}
        self._failures: dict[int, str] = {}
        for row, path in enumerate(tqdm(paths, "Listing", unit="file", delay=1, leave=False, disable=None)):
            try:
                self._headers[row] = read_header(path)
            except Exception as error:  # on damaged bytes, decoders raise nearly every kind
                self._failures[row] = reason(error)
        if not self._headers:
            self.check(skip_unreadable=False)

    @property
    def readable_rows(self) -> np.ndarray:
        return np.array([row for row in self._headers if row not in self._failures], np.intp)

    @property
    def unreadable(self) -> tuple[Unreadable, ...]:
        return tuple(Unreadable(self._paths[row], cause) for row, cause in sorted(self._failures.items()))

    def check(self, skip_unreadable: bool) -> None:
        """Names every unreadable file in one error, unless they may be skipped and others are left."""
        failed, total = len(self._failures), len(self._paths)
        if failed == total or (failed and not skip_unreadable):
            advice = "" if failed == total else "\nRepair or remove them, or pass --skip-unreadable."
            listing = "".join(f"\n  {file}" for file in self.unreadable)
            raise DataError(f"cannot read {failed:,} of {total:,} images:{listing}{advice}")

    def choose(self, size: tuple[int, int] | None, resize: str) -> Preprocessing:
        return choose_preprocessing(self._headers.values(), size, resize)

    def decode(self, target: Preprocessing, *, measure_white: bool = False) -> tuple[ScratchImages, Preprocessing]:
        """One image for each path, of which only `readable_rows` may be read, and the preprocessing applied.

        The 16-bit files go first: with `measure_white`, their brightest pixel sets the scale of the 8-bit ones.
        """
        images = ScratchImages((len(self._paths), *target.shape), target.dtype)
        peak = self._decode_rows([row for row, header in self._headers.items() if header.deep], target, images)
        if measure_white and target.white == WHITE_16:
            target = replace(target, white=white_of_16_bit(peak))
        self._decode_rows([row for row, header in self._headers.items() if not header.deep], target, images)
        return images, target

    def _decode_rows(self, rows: list[int], target: Preprocessing, images: ScratchImages) -> float:
        """Returns the brightest value that it wrote."""
        if not rows:
            return 0
        pixels = np.array([self._headers[row].height * self._headers[row].width for row in rows])
        task_of_row = np.cumsum(np.maximum(pixels, _PIXELS_PER_TASK // _MOST_FILES_PER_TASK)) // _PIXELS_PER_TASK
        tasks = np.split(np.array(rows), np.flatnonzero(np.diff(task_of_row)) + 1)
        pool = ThreadPoolExecutor(max(1, min(self._threads, _PIXELS_IN_FLIGHT // int(pixels.max()))))
        peak = 0.0
        try:
            with tqdm(desc="Decoding", total=len(rows), unit="file", delay=1, leave=False, disable=None) as progress:
                peaks = pool.map(lambda task: self._decode_task(task, target, images), tasks)
                for task, task_peak in zip(tasks, peaks, strict=True):
                    peak = max(peak, task_peak)
                    progress.update(len(task))
        finally:
            pool.shutdown(cancel_futures=True)
        return peak

    def _decode_task(self, rows: np.ndarray, target: Preprocessing, images: ScratchImages) -> float:
        least_side = 2 * max(target.height, target.width)  # leaves the resize filter something to average
        block = np.zeros((len(rows), *target.shape), target.dtype)
        for position, row in enumerate(rows.tolist()):
            try:
                block[position] = conform(decode(self._paths[row], self._headers[row], least_side), target)
            except Exception as error:
                self._failures[row] = reason(error)
        images.write(rows, block)
        return float(block.max())
