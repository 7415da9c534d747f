"""Image files that the workers can see. The client lists them, and only workers decode them."""

import io
import operator
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy import ndarray

from archc.cluster.link import Link
from archc.cluster.pieces import PIECES_PER_WORKER, pieces_of
from archc.cluster.tasks import threads_here
from archc.data import Images, Preprocessing
from archc.data.files.batch import Batch
from archc.data.images import SharedImages
from archc.data.preprocessing import WHITE_16, white_of_16_bit


class UndecodedImages(SharedImages):
    def __init__(self, paths: Sequence[str], target: Preprocessing, threads: int | None) -> None:
        super().__init__((len(paths), *target.shape), target.dtype)
        self._paths = np.array([str(Path(path).absolute()) for path in paths], object)
        self._target, self._threads = target, threads

    def reader(self, rows: ndarray) -> Callable[[], ndarray]:
        return partial(_pixels, self._paths[rows].tolist(), self._target, self._threads)

    def trial(self, rows: ndarray) -> Callable[[], tuple[ndarray, dict[str, str]]]:
        """Like `reader`, but it gives only each image's brightest value, and why any file cannot be read."""
        return partial(_tried, self._paths[rows].tolist(), self._target, self._threads)

    def _read(self, rows: ndarray) -> ndarray:
        return self.reader(rows)()


class ClusterBatch(Batch):
    def __init__(self, link: Link, paths: Sequence[str], threads: int | None) -> None:
        super().__init__(paths, threads)
        self._link, self._most_threads = link, threads

    def decode(self, target: Preprocessing, *, measure_white: bool = False) -> tuple[Images, Preprocessing]:  # type: ignore[override]
        """Finds the files that cannot be read, so that they are reported or skipped before the fit begins."""
        images, workers = UndecodedImages(self._paths, target, self._most_threads), self._link.workers()
        stretches = [piece.rows for piece in pieces_of(images, self.readable_rows, PIECES_PER_WORKER * len(workers))]
        trials = [
            self._link.submit(address, operator.call, images.trial(rows), movable=True)
            for rows, address in zip(stretches, cycle(workers))
        ]
        peak = 0.0
        for rows, (peaks, failures) in zip(stretches, self._link.gather(trials), strict=True):
            for row, brightest in zip(rows.tolist(), peaks.tolist(), strict=True):
                peak = max(peak, brightest * self._headers[row].deep)
                if cause := failures and failures.get(str(Path(self._paths[row]).absolute())):
                    self._failures[row] = cause
        if measure_white and target.white == WHITE_16:
            target = replace(target, white=white_of_16_bit(peak))
        return UndecodedImages(self._paths, target, self._most_threads), target


def _decoded(paths: list[str], target: Preprocessing, threads: int | None) -> tuple[Batch, ndarray]:
    with redirect_stderr(io.StringIO()):  # a local worker shares the terminal, and must draw no bars on it
        batch = Batch(paths, threads_here(threads))
        return batch, batch.decode(target)[0][:]


def _pixels(paths: list[str], target: Preprocessing, threads: int | None) -> ndarray:
    batch, pixels = _decoded(paths, target, threads)
    batch.check(skip_unreadable=False)
    return pixels


def _tried(paths: list[str], target: Preprocessing, threads: int | None) -> tuple[ndarray, dict[str, str]]:
    batch, pixels = _decoded(paths, target, threads)
    return pixels.max((1, 2, 3)), dict(batch.unreadable)
