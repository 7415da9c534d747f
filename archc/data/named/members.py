"""What the publishers' formats have in common: archives, and labels that number a list of names."""

import gzip
import tarfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from archc.errors import DataError


def archive_members(archive: Path, names: Collection[str]) -> Iterator[tuple[str, IO[bytes]]]:
    """The plain files of a .tar.gz that have one of these names, in any folder. Read each before the next."""
    with gzip.open(archive) as stream:
        with tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                name = PurePosixPath(member.name).name
                if name in names and member.isfile() and (file := members.extractfile(member)):
                    yield name, file
        while stream.read(1 << 20):  # gzip compares its checksum only at the very end
            pass


def class_names(codes: np.ndarray, names: Sequence[object], source: Path, first_code: int = 0) -> np.ndarray:
    rows = codes.astype(np.int64) - first_code
    wrong = (rows < 0) | (rows >= len(names))
    if wrong.any():
        last_code = first_code + len(names) - 1
        raise DataError(f"{source} has the label {codes[wrong][0]}, but labels run from {first_code} to {last_code}")
    return np.array(names)[rows]
