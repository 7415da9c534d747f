"""Fitted classifiers. Each turns rows of features into scores, whose softmax is the classes' probabilities."""

import threading
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy import ndarray

from archc.kernels.kernel_scores import kernel_scores
from archc.kernels.product import PRODUCT_TYPES, Right, as_right, product
from archc.kernels.similarity import Centres, similarities, split_rows
from archc.plan.graph import Head
from archc.plan.sizes import KERNEL_BLOCK
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays
from archc.support.threads import on_spare_cores
from archc.support.units import spans

_PACKING = threading.Lock()  # so that threads do not each pack the same centres
_FEWEST_TO_PACK_FOR = 32  # points; for fewer, reading the centres takes longer than multiplying by them


class PacksWeights:
    """`_packed` is laid out for this processor's vector width, so it never passes through a pickle."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}


@dataclass(frozen=True, eq=False)
class LinearClassifier(PacksWeights):
    """scores = (features − mean)·weights + bias."""

    mean: ndarray
    weights: ndarray
    bias: ndarray

    def scores(self, features: ndarray, bits: int) -> ndarray:
        return product(features - self.mean, self._packed)[:, : len(self.bias)] + self.bias

    def export(self, graph: Builder, features: Value) -> Value:
        return graph.op("Add", graph.op("MatMul", graph.op("Sub", features, self.mean), self.weights), self.bias)

    def store(self) -> dict[str, ndarray]:
        return {"mean": self.mean, "weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, head: Head, outputs: int, stored: StoredArrays) -> "LinearClassifier":
        weights = stored.array("weights", head.features, outputs)
        return cls(stored.array("mean", head.features), weights, stored.array("bias", outputs))

    @cached_property
    def _packed(self) -> Right:
        return as_right(self.weights, np.float32)


@dataclass(frozen=True, eq=False)
class Embedding(PacksWeights):
    """Features to unit vectors: each block of (features − mean) times its axes, side by side."""

    mean: ndarray
    even: tuple[ndarray, ...]  # for the blocks that a mirror keeps
    odd: tuple[ndarray, ...]  # for those that it negates; none without Flip

    @property
    def even_axes(self) -> int:
        return sum(axes.shape[1] for axes in self.even)

    def __call__(self, features: ndarray, bits: int) -> ndarray:
        blocks = self.even + self.odd
        if bits not in self._packed:
            self._packed[bits] = [as_right(axes, PRODUCT_TYPES[bits]) for axes in blocks]
        parts = zip(np.split(features - self.mean, self.starts[1:], 1), self._packed[bits], blocks, strict=True)
        points = np.hstack(on_spare_cores(lambda part: product(*part[:2])[:, : part[2].shape[1]], list(parts)))
        return points / np.sqrt(np.square(points).sum(1, keepdims=True) + np.float32(1e-20))

    @property
    def starts(self) -> list[int]:
        """Each block's first feature."""
        return list(accumulate(map(len, (self.even + self.odd)[:-1]), initial=0))

    def scaled(self, factors: ndarray) -> "Embedding":
        """By a factor for each block. Those with none are left out, and their features too."""
        kept = np.repeat(np.tile(factors > 0, 2 if self.odd else 1), [len(axes) for axes in self.even + self.odd])
        sides = (tuple(f * axes for f, axes in zip(factors, side, strict=False) if f) for side in (self.even, self.odd))
        return Embedding(self.mean[kept], *sides)

    @cached_property
    def _packed(self) -> dict[int, list[Right]]:
        return {}


@dataclass(frozen=True, eq=False)
class KernelClassifier(PacksWeights):
    """scores = k(embedding(features), centres)·weights + bias, with k as in `archc.kernels.similarity`."""

    embedding: Embedding
    centres: ndarray  # embedded training images, in float16
    width: float
    weights: ndarray
    bias: ndarray

    def scores(self, features: ndarray, bits: int) -> ndarray:
        return self.scores_of_points(self.embedding(features, bits), bits)

    def scores_of_points(self, points: ndarray, bits: int) -> ndarray:
        even = self.embedding.even_axes
        if bits == 32 or len(points) < _FEWEST_TO_PACK_FOR:
            scores = kernel_scores(points, self.centres, even, self.width, self._weights_by_output)
            return (scores + self.bias).astype(np.float32)
        rows, scores = split_rows(points, even, np.int16), np.tile(self.bias.astype(np.float64), (len(points), 1))
        for centres, weights in self._blocks():
            for band, values in similarities(rows, len(points), centres, self.width):
                scores[band] += product(values, weights)[:, : len(self.bias)]
        return scores.astype(np.float32)

    def export(self, graph: Builder, features: Value) -> Value:
        return graph.op("Add", graph.op("MatMul", _similarities(graph, features, self), self.weights), self.bias)

    def store(self) -> dict[str, ndarray]:
        arrays = {"mean": self.embedding.mean, "centres": self.centres, "width": np.array(float(self.width))}
        for side, blocks in (("even", self.embedding.even), ("odd", self.embedding.odd)):
            arrays |= {f"{side}.{block}" if blocks[1:] else side: axes for block, axes in enumerate(blocks)}
        return arrays | {"weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, head: Head, outputs: int, stored: StoredArrays) -> "KernelClassifier":
        def blocks(side: str) -> tuple[ndarray, ...]:
            if side in stored.arrays:  # one block, as any model of format 1 has
                return (stored.array(side, sum(head.widths), None),)
            return tuple(stored.array(f"{side}.{block}", width, None) for block, width in enumerate(head.blocks))

        even, odd = blocks("even"), blocks("odd") if head.has_odd_part else ()
        centres = stored.array("centres", None, sum(axes.shape[1] for axes in even + odd), dtype=np.float16)
        weights, bias = stored.array("weights", len(centres), outputs), stored.array("bias", outputs)
        return cls(
            Embedding(stored.array("mean", head.features), even, odd),
            np.ascontiguousarray(centres),
            stored.number("width"),
            weights,
            bias,
        )

    def _blocks(self) -> list[tuple[Centres, Right]]:
        """The centres again, for 16-bit products."""
        even = self.embedding.even_axes
        with _PACKING:
            if not self._packed:
                self._packed[:] = [
                    (Centres.of(self.centres[part], even, np.int16), as_right(self.weights[part], np.float32))
                    for part in spans(len(self.centres), KERNEL_BLOCK)
                ]
        return self._packed

    @cached_property
    def _packed(self) -> list[tuple[Centres, Right]]:
        return []

    @cached_property
    def _weights_by_output(self) -> ndarray:
        return np.ascontiguousarray(self.weights.T, np.float32)


FittedClassifier = LinearClassifier | KernelClassifier


def _similarities(graph: Builder, features: Value, classifier: KernelClassifier) -> Value:
    """exp(γ(s·s′ − 1))·cosh(γ a·a′), as the mean of two exponentials that cannot overflow."""
    embedding, centres = classifier.embedding, classifier.centres
    centred, points = graph.op("Sub", features, embedding.mean), []
    for start, axes in zip(embedding.starts, embedding.even + embedding.odd, strict=True):
        points.append(graph.op("MatMul", graph.op("Slice", centred, [start], [start + len(axes)], [1]), axes))
    sides = (points[: len(embedding.even)], points[len(embedding.even) :])
    points = [graph.op("Concat", *side, axis=1) for side in sides if side]
    squared_length = graph.op("Sum", *(graph.op("ReduceSumSquare", part, [1]) for part in points), 1e-20)
    factor = graph.op("Div", classifier.width, graph.op("Sqrt", squared_length))
    even, *odd = (
        graph.op("MatMul", graph.op("Mul", part, factor), graph.widened(columns.T))
        for part, columns in zip(points, np.split(centres, [embedding.even_axes], 1), strict=False)
    )
    middle = graph.op("Sub", even, classifier.width)
    if not odd:
        return graph.op("Exp", middle)
    halves = (graph.op("Exp", graph.op(sign, middle, *odd)) for sign in ("Add", "Sub"))
    return graph.op("Mul", graph.op("Add", *halves), 0.5)
