"""Checkpoints: finished work, found again by all that it depends on. Whatever goes wrong here is only a miss."""

import hashlib
import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy import ndarray

from archc.support.drafts import drafting
from archc.support.locations import cache_root, source_digest
from archc.support.units import parse_bytes

_DEFAULT_LIMIT = "2GB"


def folder() -> Path:
    return cache_root() / "checkpoints"


def size_limit() -> int:
    return parse_bytes(os.environ.get("ARCHC_CACHE_LIMIT") or _DEFAULT_LIMIT)


def key_of(*parts: object) -> str:
    """From the parts' `repr`s and archc's own version."""
    return hashlib.sha256(repr((code_version(), parts)).encode()).hexdigest()


@cache
def code_version() -> str:
    return source_digest(Path(__file__).parents[1])


def read(key: str) -> dict[str, ndarray] | None:
    path = folder() / f"{key}.npz"
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            if archive.testzip():
                return None
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
    except Exception:  # a damaged archive can fail in many ways
        return None
    with suppress(OSError):
        path.touch()  # so that it is evicted last
    return arrays if arrays.pop("contents", None) == _contents(key, arrays) else None


def write(key: str, arrays: Mapping[str, ndarray]) -> None:
    limit = size_limit()
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with drafting(folder() / f"{key}.npz") as file:
            np.savez(file, contents=_contents(key, arrays), **arrays)  # type: ignore[arg-type]
    trim(limit)


def entries() -> dict[Path, int]:
    """Each file and its size, the longest unused first. Files that a killed process left half written count too."""
    found = []
    for path in (*folder().glob("*.npz"), *folder().glob("*.db"), *folder().glob("*.part")):
        with suppress(OSError):  # another process may remove it first
            status = path.stat()
            found.append((status.st_mtime_ns, path, status.st_size))
    return {path: size for _, path, size in sorted(found)}


def trim(limit: int) -> None:
    sizes = entries()
    excess = sum(sizes.values()) - limit
    for path, size in sizes.items():
        if excess > 0 or not limit:
            with suppress(OSError):
                path.unlink()
            excess -= size


def _contents(key: str, arrays: Mapping[str, ndarray]) -> str:
    """A zip file checks its members' bytes, but not that they are all there."""
    return repr((key, sorted(arrays)))
