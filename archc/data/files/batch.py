"""Decodes many files in parallel into one temporary file, and keeps account of those that fail."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from tqdm import tqdm

from archc.data.dataset import Unreadable
from archc.data.failures import reason
from archc.data.files.channels import choose_channels
from archc.data.files.conform import check_conformable, conform, conforming_bytes
from archc.data.files.decode import decode, decoding_bytes, read_header
from archc.data.files.header import Header
from archc.data.files.sizing import choose_preprocessing, choose_size
from archc.data.images import Images, ScratchImages
from archc.data.levels import levels_of
from archc.data.preprocessing import DEFAULT_RESIZE, Preprocessing
from archc.errors import BudgetError, DataError
from archc.support import machine
from archc.support.settings import Settings
from archc.support.units import format_bytes, round_up

_PIXELS_PER_TASK = 4_000_000  # little enough for Ctrl-C to act at once
_MOST_FILES_PER_TASK = 128
_SIDE_FOR_LEVELS = 256
_MOST_BYTES_IN_FLIGHT = 1_000_000_000  # unless one file needs more
# Files that take less are never refused: the plan then refuses such a budget, and knows what the whole fit needs.
_LEAST_ROOM = 50_000_000
_MOST_NAMED = 20
_SPARE_BYTES = 10_000_000  # for threads and codecs
_BAR: dict[str, Any] = {"unit": "file", "delay": 1, "leave": False, "disable": None}


class Batch:
    """Image files, numbered by row. Making one reads their headers."""

    def __init__(self, paths: Sequence[str], threads: int | None = None) -> None:
        self.paths = paths
        self.headers: dict[int, Header] = {}
        self.levels = np.full(len(paths), np.nan)  # once decoded, of the files that declare no depth
        self._threads = threads
        self._failures: dict[int, str] = {}
        for row, path in enumerate(tqdm(paths, "Listing", **_BAR) if paths[1:] else paths):
            try:
                self.headers[row] = read_header(path)
            except Exception as error:  # on damaged bytes, decoders raise nearly every kind
                self._failures[row] = reason(error)
        if not self.headers:
            self.check(skip_unreadable=False)

    @property
    def readable_rows(self) -> np.ndarray:
        return np.array([row for row in self.headers if row not in self._failures], np.intp)

    @property
    def unreadable(self) -> tuple[Unreadable, ...]:
        return tuple(Unreadable(self.paths[row], cause) for row, cause in sorted(self._failures.items()))

    @property
    def declared_whites(self) -> set[int | None]:
        return {header.white for header in self.headers.values()}

    @property
    def patients(self) -> np.ndarray | None:
        """A group for each row. One name for all is an anonymiser's, and a file with none is a group of its own."""
        names = {row: header.patient for row, header in self.headers.items() if header.patient}
        if len(set(names.values())) < 2:
            return None
        numbers: dict[str | int, int] = {}
        return np.array([numbers.setdefault(names.get(row, row), len(numbers)) for row in range(len(self.paths))])

    def check(self, skip_unreadable: bool | None) -> None:
        """Names the unreadable files in one error, unless they may be skipped, which None rules out for good."""
        failed, total = len(self._failures), len(self.paths)
        if failed == total or (failed and not skip_unreadable):
            listing = "".join(f"\n  {file}" for file in self.unreadable[:_MOST_NAMED])
            more = f"\n  and {failed - _MOST_NAMED:,} more" * (failed > _MOST_NAMED)
            may_skip = failed < total and skip_unreadable is not None
            advice = "\nRepair or remove them, or pass --skip-unreadable." * may_skip
            raise DataError(f"cannot read {failed:,} of {total:,} images:{listing}{more}{advice}")

    def choose(
        self, size: tuple[int, int] | None, least_side: int, resize: str = DEFAULT_RESIZE, stated: int | None = None
    ) -> Preprocessing:
        """`stated` is the white of 16-bit files that declare none."""
        height, width = size or choose_size(self.headers.values(), least_side)
        channels = choose_channels(self.headers, lambda rows: self._decoded(rows, (2 * height, 2 * width)))
        return choose_preprocessing(self.headers.values(), (height, width), resize, stated, channels)

    def decode(self, target: Preprocessing, undeclared_white: int, memory: int | str | None) -> Images:
        """One image for each path, of which only `readable_rows` may be read. `memory` is the process's budget."""
        least = max(_PIXELS_PER_TASK // _MOST_FILES_PER_TASK, math.prod(target.shape))
        task_of_row = np.cumsum([max(h.height * h.width, least) for h in self.headers.values()]) // _PIXELS_PER_TASK
        tasks = np.split(np.array(list(self.headers)), np.flatnonzero(np.diff(task_of_row)) + 1)
        block_bytes = max(map(len, tasks)) * math.prod(target.shape) * target.dtype.itemsize
        pool = ThreadPoolExecutor(self._affordable_threads(target, block_bytes, memory))
        try:
            if len(tasks) == 1 and not self._failures:  # a server's usual request, which needs no thread and no file
                return self._decode_rows(tasks[0].tolist(), target, undeclared_white)
            images = ScratchImages((len(self.paths), *target.shape), target.dtype)
            with tqdm(desc="Decoding", total=len(self.headers), **_BAR) as bar:
                for count in pool.map(lambda rows: self._decode_task(rows, target, undeclared_white, images), tasks):
                    bar.update(count)
        finally:
            pool.shutdown(cancel_futures=True)
        if len(tasks) > 1:
            machine.return_freed_memory()
        return images

    def _affordable_threads(self, target: Preprocessing, block_bytes: int, memory: int | str | None) -> int:
        least = _least_size(target)
        wanted = ((row, header.for_channels(target.channels)) for row, header in self.headers.items())
        need, row = max(
            (decoding_bytes(self.paths[row], header, least) + conforming_bytes(header, target) + block_bytes, row)
            for row, header in wanted
        )
        if need <= _LEAST_ROOM and len(self.paths) == 1:
            return 1
        resources, taken = Settings(threads=self._threads, memory=memory).resources(0), machine.resident_bytes()
        room = max(resources.memory - taken - _SPARE_BYTES, _LEAST_ROOM)
        if need > room:
            header, enough = self.headers[row], round_up(taken + need + 2 * _SPARE_BYTES, 10_000_000)
            raise BudgetError(
                f"decoding {self.paths[row]} ({header.width}×{header.height}) takes {format_bytes(need)}, which the "
                f"budget of {format_bytes(resources.memory)} does not leave; shrink such files, or allow "
                f"{format_bytes(enough)} with --memory"
            )
        return max(1, min(resources.threads, min(room, _MOST_BYTES_IN_FLIGHT) // need))

    def _decode_task(self, rows: np.ndarray, target: Preprocessing, white: int, images: ScratchImages) -> int:
        images.write(rows, self._decode_rows(rows.tolist(), target, white))
        return len(rows)

    def _decode_rows(self, rows: list[int], target: Preprocessing, white: int) -> np.ndarray:
        block = np.zeros((len(rows), *target.shape), target.dtype)
        for position, row in enumerate(rows):
            try:
                block[position] = self._decode_file(row, target, white)
            except MemoryError:  # no fault of the file's, so it must not be skipped
                raise
            except Exception as error:
                self._failures[row] = reason(error)
        return block

    def _decoded(self, rows: list[int], least: tuple[int, int]) -> Iterator[np.ndarray]:
        for row in rows:
            with suppress(Exception):  # `decode` will report it
                yield decode(self.paths[row], self.headers[row], least)

    def _decode_file(self, row: int, target: Preprocessing, undeclared_white: int) -> np.ndarray:
        header = self.headers[row].for_channels(target.channels)
        check_conformable(header, target)
        pixels = decode(self.paths[row], header, _least_size(target))
        if header.white is None and target.white and not header.measured:
            down, across = (-(-side // _SIDE_FOR_LEVELS) for side in pixels.shape[:2])
            (self.levels[row],) = levels_of(pixels[None, ::down, ::across, : header.channels - header.alpha])
        return conform(pixels, header, header.white or undeclared_white, target)


def _least_size(target: Preprocessing) -> tuple[int, int]:
    """Leaves the resize filter something to average."""
    return 2 * target.height, 2 * target.width
