"""Fitted classifiers. Each turns rows of features into scores, whose softmax is the classes' probabilities."""

import threading
from collections.abc import Sequence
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
    steps: ndarray | None = None  # for each feature, of which its axes are multiples, if they have 8 bits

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
        return Embedding(self.mean[kept], next(sides), next(sides))

    def narrowed(self, columns: ndarray) -> "Embedding":
        """With only these of all axes, in 8 bits."""
        blocks, whole, steps = self.even + self.odd, [], []
        for axes, first in zip(blocks, accumulate((axes.shape[1] for axes in blocks), initial=0), strict=False):
            kept = axes[:, np.isin(first + np.arange(axes.shape[1]), columns)]
            steps.append(np.maximum(np.abs(kept).max(1, initial=0) / 127, np.float32(1e-30)))
            whole.append(np.rint(kept / steps[-1][:, None]))
        return Embedding.of_steps(self.mean, whole, len(self.even), np.concatenate(steps))

    @classmethod
    def of_steps(cls, mean: ndarray, blocks: Sequence[ndarray], even: int, steps: ndarray) -> "Embedding":
        """From whole numbers, of which the first so many blocks are even."""
        parts = np.split(steps[:, None], np.cumsum([len(axes) for axes in blocks])[:-1])
        axes = tuple(whole * part for whole, part in zip(blocks, parts, strict=True))
        return cls(mean, axes[:even], axes[even:], steps)

    def store(self) -> dict[str, ndarray]:
        arrays, starts = {"mean": self.mean}, iter(self.starts)
        for side, blocks in (("even", self.even), ("odd", self.odd)):
            for block, (axes, start) in enumerate(zip(blocks, starts, strict=False)):
                if self.steps is not None:
                    axes = np.rint(axes / self.steps[start : start + len(axes), None]).astype(np.int8)
                arrays[f"{side}.{block}" if blocks[1:] else side] = axes
        return arrays | ({} if self.steps is None else {"steps": self.steps})

    @classmethod
    def restore(cls, head: Head, stored: StoredArrays) -> "Embedding":
        dtype = np.int8 if "steps" in stored.arrays else np.float32

        def blocks(side: str) -> tuple[ndarray, ...]:
            if side in stored.arrays:  # one block, as any model of format 1 has
                return (stored.array(side, sum(head.widths), None, dtype=dtype),)
            return tuple(stored.array(f"{side}.{n}", width, None, dtype=dtype) for n, width in enumerate(head.blocks))

        mean = stored.array("mean", head.features)
        even, odd = blocks("even"), blocks("odd") if head.has_odd_part else ()
        if dtype is np.float32:
            return cls(mean, even, odd)
        return cls.of_steps(mean, even + odd, len(even), stored.array("steps", head.features))

    @cached_property
    def _packed(self) -> dict[int, list[Right]]:
        return {}


@dataclass(frozen=True, eq=False)
class KernelClassifier(PacksWeights):
    """scores = k(embedding(features), centres)·weights + bias, with k as in `archc.kernels.similarity`."""

    embedding: Embedding
    centres: ndarray  # embedded training images, unless it is shrunk; in float16
    width: float
    weights: ndarray
    bias: ndarray

    @property
    def is_shrunk(self) -> bool:
        """Its centres are then no images."""
        return self.embedding.steps is not None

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
        arrays = {"centres": self.centres, "width": np.array(float(self.width))}
        return self.embedding.store() | arrays | {"weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, head: Head, outputs: int, stored: StoredArrays) -> "KernelClassifier":
        embedding = Embedding.restore(head, stored)
        axes = sum(block.shape[1] for block in embedding.even + embedding.odd)
        centres = np.ascontiguousarray(stored.array("centres", None, axes, dtype=np.float16))
        weights, bias = stored.array("weights", len(centres), outputs), stored.array("bias", outputs)
        return cls(embedding, centres, stored.number("width"), weights, bias)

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
