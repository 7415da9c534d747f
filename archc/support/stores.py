"""Rows that are computed once and read again: the first in memory, the others on disk or nowhere."""

import mmap
import tempfile
import threading
import weakref
from contextlib import suppress
from typing import IO

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from archc.support.locations import cache_root


class Store:
    def __init__(self, rows: int, width: int, dtype: DTypeLike, kept: int, spills: bool) -> None:
        self._memory = np.empty((kept, width), dtype)
        self._filled = np.zeros(rows, bool)
        self._spills = spills
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self.failure: OSError | None = None  # why spilling has stopped

    def has(self, rows: ndarray) -> ndarray:
        return self._filled[rows]

    def write(self, rows: ndarray, values: ndarray) -> None:
        """Rows for which there is no room, on a full disk for one, are dropped."""
        kept = rows < len(self._memory)
        self._memory[rows[kept]] = values if kept.all() else values[kept]
        self._filled[rows[kept]] = True
        if self._spills and not self.failure and not kept.all():
            try:
                self._spill(rows[~kept] - len(self._memory), values[~kept])
                self._filled[rows[~kept]] = True
            except OSError as error:
                self.failure = error

    def locate(self, rows: ndarray) -> tuple[ndarray, ndarray]:
        """An array that holds these rows, and their numbers in it."""
        kept = rows < len(self._memory)
        if kept.all():
            return self._memory, rows
        assert self._file is not None
        # The mapping ends with the array, so only the rows in use count towards the process's memory.
        # It is read-only, because the system refuses a writable copy of a file that is larger than memory.
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        spilled = np.frombuffer(mapping, self._memory.dtype).reshape(-1, self._memory.shape[1])
        if not kept.any():
            return spilled, rows - len(self._memory)
        joined = np.empty((len(rows), spilled.shape[1]), spilled.dtype)
        joined[kept], joined[~kept] = self._memory[rows[kept]], spilled[rows[~kept] - len(self._memory)]
        return joined, np.arange(len(rows))

    def read(self, rows: ndarray) -> ndarray:
        """Without a copy where the rows follow each other."""
        array, rows = self.locate(rows)
        return array[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else array[rows]

    def _spill(self, rows: ndarray, values: ndarray) -> None:
        with self._lock:
            if self._file is None:
                # Not the system's temporary folder, which is often memory. The file has no name, so it cannot be left.
                cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file = tempfile.TemporaryFile(dir=cache_root())  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
                self._file.truncate((len(self._filled) - len(self._memory)) * values[0].nbytes)
            for row, value in zip(rows.tolist(), values, strict=True):
                self._file.seek(row * value.nbytes)
                self._file.write(value.data)
            self._file.flush()


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries once more to write what a full disk refused
        file.close()
