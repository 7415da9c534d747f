"""Finds a model's training images again. It knows their paths below a folder, and the hashes of their pixels."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from numpy import ndarray

from archc.data import Images
from archc.data.fingerprints import fingerprints_of
from archc.errors import DataError

_MOST_PARENTS, _MOST_CHILDREN = 4, 200
_PATHS_TO_PROBE = 32


def likely_folders(files: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """The working folder, those above these files, and then the folders that any of them holds."""
    own = islice(dict.fromkeys(Path(file).absolute().parent for file in files), _MOST_CHILDREN)
    near = dict.fromkeys(
        [Path.cwd(), *(above for folder in own for above in (folder, *folder.parents[:_MOST_PARENTS]))]
    )
    yield from near
    for folder in near:
        with suppress(OSError), os.scandir(folder) as scan:
            yield from sorted(Path(entry) for entry in islice(scan, _MOST_CHILDREN) if entry.is_dir())


def found_again(
    hashes: Mapping[str, int], folders: Iterable[Path], read: Callable[[str], Images]
) -> Iterator[tuple[str, ndarray]]:
    """The pixels of each path that one of the folders holds unchanged, so never those of some other file."""
    missing = dict(hashes)
    for folder in folders:
        if not missing:
            return
        if not any(os.path.isfile(folder / path) for path in islice(missing, _PATHS_TO_PROBE)):  # noqa: PTH113
            continue
        for path in [path for path in missing if os.path.isfile(folder / path)]:  # noqa: PTH113 (it never raises)
            with suppress(DataError):
                if fingerprints_of(pixels := read(str(folder / path))[:])["content"][0] == missing[path]:
                    del missing[path]
                    yield path, pixels[0]
