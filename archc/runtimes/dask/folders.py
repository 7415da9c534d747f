"""Image files that the workers can see. The client lists them, and only workers decode them."""

import io
import operator
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Images, Preprocessing
from archc.data.files.batch import Batch
from archc.data.images import SharedImages
from archc.runtimes.dask.link import Link
from archc.runtimes.dask.pieces import PIECES_PER_WORKER, pieces_of
from archc.runtimes.dask.tasks import threads_here


class Decoding(NamedTuple):
    target: Preprocessing
    undeclared_white: int
    memory: int | str | None
    threads: int | None


class UndecodedImages(SharedImages):
    def __init__(self, paths: Sequence[str], decoding: Decoding) -> None:
        super().__init__((len(paths), *decoding.target.shape), decoding.target.dtype)
        self._paths = np.array([str(Path(path).absolute()) for path in paths], object)
        self._decoding = decoding

    def reader(self, rows: ndarray) -> Callable[[], ndarray]:
        return partial(_pixels, self._paths[rows].tolist(), self._decoding)

    def trial(self, rows: ndarray) -> Callable[[], tuple[ndarray, dict[str, str]]]:
        """Like `reader`, but it gives only the files' levels, and why any cannot be read."""
        return partial(_tried, self._paths[rows].tolist(), self._decoding)

    def _read(self, rows: ndarray) -> ndarray:
        return self.reader(rows)()


class ClusterBatch(Batch):
    def __init__(self, link: Link, paths: Sequence[str], threads: int | None) -> None:
        super().__init__(paths, threads)
        self._link = link

    def decode(self, target: Preprocessing, undeclared_white: int, memory: int | str | None) -> Images:
        """Finds the files that cannot be read, so that they are reported or skipped before the fit begins."""
        images = UndecodedImages(self.paths, Decoding(target, undeclared_white, memory, self._threads))
        workers = self._link.workers()
        stretches = [piece.rows for piece in pieces_of(images, self.readable_rows, PIECES_PER_WORKER * len(workers))]
        trials = [
            self._link.submit(address, operator.call, images.trial(rows), movable=True)
            for rows, address in zip(stretches, cycle(workers))
        ]
        for rows, (levels, failures) in zip(stretches, self._link.gather(trials), strict=True):
            self.levels[rows] = levels
            for row in rows.tolist():
                if cause := failures and failures.get(str(Path(self.paths[row]).absolute())):
                    self._failures[row] = cause
        return images


def _decoded(paths: list[str], decoding: Decoding) -> tuple[Batch, Images]:
    with redirect_stderr(io.StringIO()):  # a local worker shares the terminal, and must draw no bars on it
        batch = Batch(paths, threads_here(decoding.threads))
        return batch, batch.decode(decoding.target, decoding.undeclared_white, decoding.memory)


def _pixels(paths: list[str], decoding: Decoding) -> ndarray:
    batch, images = _decoded(paths, decoding)
    batch.check(skip_unreadable=False)
    return images[:]


def _tried(paths: list[str], decoding: Decoding) -> tuple[ndarray, dict[str, str]]:
    batch, _ = _decoded(paths, decoding)
    return batch.levels, dict(batch.unreadable)
