"""Which training image each of a kernel's centres is."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.support.stored_arrays import StoredArrays


@dataclass(frozen=True, eq=False)
class Sources:
    """An entry for each centre."""

    labels: ndarray  # indices into the classes
    groups: ndarray  # shared by an image, its copies, its repeat shots and its given group
    hashes: ndarray  # of the pixels
    copies: ndarray  # true for those that Shift made
    unseen: ndarray  # true for those whose label no filter has seen
    paths: tuple[str, ...]  # relative to the data; empty for images that came as arrays
    weights: ndarray  # of the samples
    complete: bool  # whether every training image is a centre

    def take(self, rows: ndarray) -> "Sources":
        """By their numbers, or under a mask."""
        arrays = {name: column[rows] for name, column in self._columns.items()}
        return Sources(**arrays, paths=tuple(np.array(self.paths, object)[rows]), complete=self.complete)

    def __add__(self, other: "Sources") -> "Sources":
        arrays = {name: np.concatenate([column, other._columns[name]]) for name, column in self._columns.items()}
        return Sources(**arrays, paths=self.paths + other.paths, complete=self.complete)

    @property
    def _columns(self) -> dict[str, ndarray]:
        return {name: column for name, column in vars(self).items() if isinstance(column, ndarray)}

    def store(self) -> dict[str, ndarray]:
        text = "".join(f"{path}\0" for path in self.paths).encode(errors="surrogatepass")
        return {
            "sources.labels": self.labels.astype(np.int32),
            "sources.groups": self.groups.astype(np.int32),
            "sources.hashes": self.hashes,
            "sources.copies": self.copies,
            "sources.unseen": self.unseen,
            "sources.paths": np.frombuffer(text, np.uint8),
            "sources.weights": self.weights.astype(np.float32),
            "sources.complete": np.array(self.complete),
        }

    @classmethod
    def restore(cls, centres: int, classes: int, stored: StoredArrays) -> "Sources":
        stored = stored._replace(stem="sources.")
        labels, groups = (stored.array(name, centres, dtype=np.int32) for name in ("labels", "groups"))
        weights, text = stored.array("weights", centres), stored.array("paths", None, dtype=np.uint8)
        if np.count_nonzero(text == 0) != centres or text[-1:].any():
            raise ValueError("it has not one path for each centre")
        if ((labels < 0) | (labels >= classes) | (groups < 0) | (groups >= centres) | (weights <= 0)).any():
            raise ValueError("a centre's class, group or weight is out of range")
        copies, unseen = (stored.array(name, centres, dtype=np.bool_) for name in ("copies", "unseen"))
        hashes, complete = (
            stored.array("hashes", centres, dtype=np.uint64),
            bool(stored.array("complete", dtype=np.bool_)),
        )
        if complete and (len(np.unique(labels[~copies])) < classes or not np.isin(hashes, hashes[~copies]).all()):
            raise ValueError("a class, or a shifted copy, has no image among its centres")
        return cls(
            labels, groups, hashes, copies, unseen,
            tuple(text.tobytes().decode(errors="surrogatepass").split("\0")[:-1]),
            weights, complete,
        )  # fmt: skip
