"""Fitted classifiers. Each turns rows of features into scores, whose softmax is the classes' probabilities."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray

from archc.kernels.product import PRODUCT_TYPES, Right, as_right, product
from archc.kernels.similarity import Centres, similarities, split_rows
from archc.plan.sizes import KERNEL_BLOCK

_PACKING = threading.Lock()  # so that threads do not each pack the same centres


def softmax(scores: ndarray) -> ndarray:
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class _PacksWeights:
    """`_packed` is laid out for this processor's vector width, so it never passes through a pickle."""

    def __getstate__(self) -> dict[str, Any]:
        return _portable(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_portable(state))  # older pickles have it


def _portable(state: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in state.items() if name != "_packed"}


@dataclass(frozen=True, eq=False)
class LinearClassifier(_PacksWeights):
    """scores = (features − mean)·weights + bias."""

    mean: ndarray
    weights: ndarray
    bias: ndarray

    def scores(self, features: ndarray, bits: int) -> ndarray:
        return product(features - self.mean, self._packed)[:, : len(self.bias)] + self.bias

    @cached_property
    def _packed(self) -> Right:
        return as_right(self.weights, np.float32)


@dataclass(frozen=True, eq=False)
class Embedding(_PacksWeights):
    """Features to unit vectors: (features − mean), its even part times `even` beside its odd part times `odd`."""

    mean: ndarray
    even: ndarray
    odd: ndarray  # without Flip, 0 × 0

    def __call__(self, features: ndarray, bits: int) -> ndarray:
        parts = np.split(features - self.mean, [len(self.even)], 1)
        if bits not in self._packed:
            self._packed[bits] = [as_right(matrix, PRODUCT_TYPES[bits]) for matrix in (self.even, self.odd)]
        even, odd = (product(part, right) for part, right in zip(parts, self._packed[bits], strict=True))
        points = np.hstack([even[:, : self.even.shape[1]], odd[:, : self.odd.shape[1]]])
        return points / np.sqrt(np.square(points).sum(1, keepdims=True) + np.float32(1e-20))

    @cached_property
    def _packed(self) -> dict[int, list[Right]]:
        return {}


@dataclass(frozen=True, eq=False)
class KernelClassifier(_PacksWeights):
    """scores = k(embedding(features), centres)·weights + bias, with k as in `archc.kernels.similarity`."""

    embedding: Embedding
    centres: ndarray  # embedded training images, in float16
    width: float
    weights: ndarray
    bias: ndarray

    def scores(self, features: ndarray, bits: int) -> ndarray:
        return self.scores_of_points(self.embedding(features, bits), bits)

    def scores_of_points(self, points: ndarray, bits: int) -> ndarray:
        rows = split_rows(points, self.embedding.even.shape[1], PRODUCT_TYPES[bits])
        scores = np.tile(self.bias.astype(np.float64), (len(points), 1))
        for centres, weights in self._blocks(bits):
            for band, values in similarities(rows, len(points), centres, self.width):
                scores[band] += product(values, weights)[:, : len(self.bias)]
        return scores.astype(np.float32)

    def _blocks(self, bits: int) -> list[tuple[Centres, Right]]:
        with _PACKING:
            if bits not in self._packed:
                parts = (slice(start, start + KERNEL_BLOCK) for start in range(0, len(self.centres), KERNEL_BLOCK))
                even, dtype = self.embedding.even.shape[1], PRODUCT_TYPES[bits]
                self._packed[bits] = [
                    (Centres.of(self.centres[part], even, dtype), as_right(self.weights[part], np.float32))
                    for part in parts
                ]
        return self._packed[bits]

    @cached_property
    def _packed(self) -> dict[int, list[tuple[Centres, Right]]]:
        return {}


FittedClassifier = LinearClassifier | KernelClassifier
