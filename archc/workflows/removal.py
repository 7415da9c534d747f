"""Finds the centres of the images that a user names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import read_images
from archc.data.fingerprints import fingerprints_of
from archc.data.images import Images
from archc.errors import DataError
from archc.heads.sources import Sources
from archc.model.model import Model
from archc.runtimes.protocol import Runtime


def centres_named(model: Model, given: Any, runtime: Runtime, bit_depth: int | None) -> ndarray:
    """A mask. Each item is a stored path or folder, a file or folder on disk, or a class; or all are images."""
    sources = model.kernel_with_sources()[1]
    items = [given] if isinstance(given, str | PathLike) else given
    if not np.iterable(items) or not all(isinstance(item, str | PathLike) for item in items):
        hashes = _hashes(model.checked(given, runtime), runtime)
        if (unknown := np.flatnonzero(~np.isin(hashes, sources.hashes))).size:
            raise DataError(f"cannot remove image {unknown[0]}: it is none of the model's training images")
        return np.isin(sources.hashes, hashes)
    index, mask = _Index(sources), np.zeros(len(sources.labels), bool)
    for item in map(str, items):
        rows = index.by_path.get(_plain(item), [])
        if not rows and os.path.exists(item):  # noqa: PTH110 (`Path.exists` raises on a name that is too long)
            images, paths, _ = read_images(item, model.file_preprocessing, True, runtime.threads, bit_depth=bit_depth)
            for path, content in zip(paths, _hashes(images, runtime).tolist(), strict=True):
                rows += index.of_file(path, content, is_named=not Path(item).is_dir())
        elif not rows:
            rows = index.by_end(item)
        rows = rows or np.flatnonzero(model.classes.astype(str)[sources.labels] == item).tolist()
        if not rows:
            example = next(filter(None, sources.paths), None)
            known = f"whose paths are like {example}" if example else "which came without paths"
            raise DataError(f"cannot remove {item}: it is none of the model's classes or training images, {known}")
        mask[rows] = True
    return mask


class _Index:
    """Rows of centres."""

    def __init__(self, sources: Sources) -> None:
        self.by_path: dict[str, list[int]] = defaultdict(list)  # and by each folder above it
        self._by_hash: dict[int, list[int]] = defaultdict(list)
        for row, (path, content) in enumerate(zip(sources.paths, sources.hashes.tolist(), strict=True)):
            self._by_hash[content].append(row)
            parts = _plain(path).split("/") if path else []
            for depth in range(len(parts)):
                self.by_path["/".join(parts[: depth + 1])].append(row)

    def by_end(self, path: str) -> list[int]:
        """Those of the longest stored path that this one ends in."""
        return next((self.by_path[end] for end in _ends(path) if end in self.by_path), [])

    def of_file(self, path: str, content: int, is_named: bool) -> list[int]:
        """By its pixels, and among equal images by its path. A file that is named and has changed, by that alone."""
        equal, named = self._by_hash.get(content, []), self.by_end(path)
        return [row for row in equal if row in named] or equal or (named if is_named else [])


def _ends(path: str) -> Iterator[str]:
    parts = _plain(str(Path(path).absolute())).split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", os.path.normpath(path).replace(os.sep, "/"))


def _hashes(images: Images, runtime: Runtime) -> ndarray:
    return np.concatenate(runtime.scan(fingerprints_of, images))["content"]
