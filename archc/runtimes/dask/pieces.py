"""Brings images to workers a piece at a time. Where a worker can read them itself, no pixel passes the client."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
from distributed import Future
from numpy import ndarray

from archc.data.images import Images, SharedImages, bytes_per_image, origins
from archc.data.zarr_arrays import ChunkedImages, checked_pixels, selected
from archc.runtimes.dask.link import Link

PIECE_BYTES = 16 << 20  # or one chunk, if that is more
PIECES_PER_WORKER = 2  # at least, where pieces are the units of work, so that no worker waits for its next
_SENT_BYTES = 96 << 20  # of pixels on their way from the client
_PIECES_AHEAD = 3  # for each worker


class Piece(NamedTuple):
    """Images that follow each other from number `first`, and are these `rows` of `source`."""

    first: int
    source: Images
    rows: ndarray


class Job(NamedTuple):
    """A call of `function(*arguments, pixels)` on a worker."""

    address: str
    piece: Piece
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()


def pieces_of(images: Images, rows: ndarray, fewest: int = 1) -> Iterator[Piece]:
    """Numbered from 0, and at least about `fewest`. They are cut between chunks, so that each is unpacked once."""
    step, first = max(1, min(PIECE_BYTES // bytes_per_image(images), -(-len(rows) // fewest))), 0
    for source, inside in origins(images, rows):
        cuts = np.arange(0, len(inside), step)
        if isinstance(source, ChunkedImages):
            chunk_starts = np.flatnonzero(np.diff(source.chunk_of(inside), prepend=-1))
            whole = np.unique(chunk_starts[np.searchsorted(chunk_starts, cuts, "right") - 1])
            if len(whole) >= min(fewest // PIECES_PER_WORKER, len(cuts)):  # or else workers would idle
                cuts = whole
        for start, stop in pairwise([*cuts.tolist(), len(inside)]):
            yield Piece(first + start, source, inside[start:stop])
        first += len(inside)


def run_jobs(link: Link, jobs: Iterable[Job], needed: Collection[str] = ()) -> Iterator[Any]:
    """Their results in order, with few pieces under way. Jobs may move to other workers, unless theirs are `needed`."""
    most = _PIECES_AHEAD * len(link.workers())
    waiting: deque[tuple[Future, int]] = deque()
    for address, piece, function, arguments in jobs:
        pixels = _sendable(link, piece)
        future = link.submit(address, _on_pixels, function, pixels, *arguments, movable=not needed)
        waiting.append((future, pixels.nbytes if isinstance(pixels, ndarray) else 0))
        while len(waiting) >= most or sum(sent for _, sent in waiting) > _SENT_BYTES:
            yield from link.gather([waiting.popleft()[0]], needed)
    while waiting:
        yield from link.gather([waiting.popleft()[0]], needed)


def _sendable(link: Link, piece: Piece) -> ndarray | Future | Callable[[], ndarray]:
    _, source, rows = piece
    if not isinstance(source, SharedImages):
        return np.asarray(source[rows])
    if isinstance(source, ChunkedImages) and dask.is_dask_collection(source.array):
        return link.client.compute(dask.delayed(checked_pixels)(selected(source.array, rows), rows))
    return source.reader(rows)


def _on_pixels(function: Callable[..., Any], pixels: ndarray | Callable[[], ndarray], *arguments: Any) -> Any:
    return function(*arguments, pixels() if callable(pixels) else pixels)
