"""The pretrained weights of a fit or a model, and the running of them."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from xxhash import xxh3_128_digest

from archc.pretrained.catalogue import BACKBONES, Read
from archc.pretrained.download import announce_download, fetch
from archc.pretrained.graph import Sides
from archc.pretrained.memo import Memo
from archc.pretrained.runner import Runner
from archc.pretrained.weights import StageWeights, load_weights
from archc.support.stored_arrays import StoredArrays
from archc.support.threads import spare_cores

Depths = Mapping[str, int]  # for each network, the deepest block that is read

_MOST_CORES_FOR_A_PICTURE = 8
_UNSTATED_IN_FORMAT_2 = {"dino.0.antialias": np.array(False)}


class Backbones:
    """With a `memo`, a picture goes through a network once, however often and for whomever it is read."""

    def __init__(self, stages: Mapping[str, Mapping[int, StageWeights]] = {}, memo: Memo | None = None) -> None:
        self.stages, self._memo = dict(stages), memo
        self._runners: dict[tuple[str, Sides, tuple[Read, ...], int], Runner] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Backbones, (self.stages,)

    def load(self, depths: Depths) -> None:
        """Raises WeightsError if they cannot be had."""
        for name, depth in depths.items():
            if depth not in self.stages.get(name, ()):
                self.stages[name] = load_weights(
                    BACKBONES[name], fetch(BACKBONES[name], announce_download), range(depth + 1)
                )

    def only(self, depths: Depths) -> "Backbones":
        part = Backbones({name: {n: self.stages[name][n] for n in range(depth + 1)} for name, depth in depths.items()})
        part._memo, part._runners, part._lock = self._memo, self._runners, self._lock
        return part

    @staticmethod
    def joined(parts: Sequence["Backbones"]) -> "Backbones":
        """Of the models of one fit."""
        whole, stages = parts[0].only({}), (item for part in parts for item in part.stages.items())
        whole.stages = dict(sorted(stages, key=lambda item: len(item[1])))
        return whole

    def close(self) -> None:
        if self._memo:
            self._memo.close()

    def run(self, name: str, pixels: ndarray, reads: tuple[Read, ...], out: ndarray) -> None:
        """Fills a row of `out` for each picture."""
        network, size = BACKBONES[name], (pixels.shape[1], pixels.shape[2])
        ends = np.cumsum([math.prod(network.read_shape(*size, read)) for read in reads])
        keys, missing = [], []
        for row, picture in enumerate(pixels):
            digest = xxh3_128_digest(picture.tobytes())
            keys.append([digest + repr((network.sha256, picture.shape, read)).encode() for read in reads])
            known = [part for key in keys[row] if self._memo and (part := self._memo.read(key)) is not None]
            if len(known) == len(reads):
                np.concatenate(known, out=out[row])
            else:
                missing.append(row)
        if missing:
            out[missing] = self._runner(name, size, reads)(np.broadcast_to(pixels[missing], (len(missing), *size, 3)))
        for row in missing if self._memo else ():
            for key, part in zip(keys[row], np.split(out[row], ends[:-1]), strict=True):
                self._memo.write(key, part)  # type: ignore[union-attr]

    def store(self) -> dict[str, ndarray]:
        stages = ((f"{name}.{n}", arrays) for name, own in self.stages.items() for n, arrays in own.items())
        return {f"{stem}.{name}": array for stem, arrays in stages for name, array in arrays.items()}

    @classmethod
    def restore(cls, depths: Depths, stored: StoredArrays) -> "Backbones":
        stored = StoredArrays(_UNSTATED_IN_FORMAT_2 | dict(stored.arrays))

        def stage(network: str, n: int) -> StageWeights:
            wanted = BACKBONES[network].arrays(n).items()
            return {
                name: stored.array(f"{network}.{n}.{name}", *shape, dtype=np.dtype(kind).type)
                for name, (shape, kind) in wanted
            }

        return cls({name: {n: stage(name, n) for n in range(depth + 1)} for name, depth in depths.items()})

    def _runner(self, name: str, size: Sides, reads: tuple[Read, ...]) -> Runner:
        key = name, size, reads, min(spare_cores(), _MOST_CORES_FOR_A_PICTURE)
        with self._lock:
            if key not in self._runners:
                # One that reads other depths holds the same weights again.
                for stale in [other for other in self._runners if other[:2] == key[:2] and other[2] != reads]:
                    del self._runners[stale]
                self._runners[key] = Runner(BACKBONES[name], self.stages[name], *key[1:])
            return self._runners[key]
