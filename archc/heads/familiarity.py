"""Tells images that are unlike those of the fit, whatever the classifier: by a sketch of their features, and by
whether their pixels are blank or noise, to which features that normalise the contrast can be blind."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.classifiers import PacksWeights
from archc.kernels.product import Right, as_right, product
from archc.plan.graph import Head
from archc.solvers.novelty import LEAST_EXPLAINED, RATE, distances, inverse_root, left_out_distances, limit_of
from archc.support.onnx_builder import Builder, Value
from archc.support.stored_arrays import StoredArrays

SKETCH_SIZE = 761  # a prime, so that one filter's cells do not fall on each other
MOST_REFERENCES = 1000
_ROWS = 16  # of pixels that are looked at, at least
_STEPS = 1, 2, 3  # in pixels. A fine weave is rougher than noise at one, but smooth at another
_FLATTER, _ROUGHER = 1 / 16, 1.3  # than any reference, in squares
_NEARLY_NOISE = 1.7  # roughness for each unit of contrast, of which noise has 2; a few references may pass it
_PLAINLY_NOVEL = 2  # the least novelty of a blank frame, or of noise
_FURTHEST = 1e3  # along one axis of a sketch


@dataclass(frozen=True, eq=False)
class Sketcher:
    """Folds the features onto few axes with random signs, which keeps distances and owes nothing to any one image."""

    factors: ndarray  # for the first so many features
    centre: ndarray

    def __call__(self, features: ndarray) -> ndarray:
        size = len(self.centre)
        sketches = np.tile(-self.centre, (len(features), 1))
        for start in range(0, len(self.factors), size):
            factors = self.factors[start : start + size]
            sketches[:, : len(factors)] += features[:, start : start + len(factors)] * factors
        return sketches.clip(-_FURTHEST, _FURTHEST, out=sketches)

    def export(self, graph: Builder, features: Value) -> Value:
        count, size = len(self.factors), len(self.centre)
        scaled = graph.op("Mul", graph.op("Slice", features, [0], [count], [1]), self.factors)
        folded = graph.op("Reshape", graph.op("Pad", scaled, [0, 0, 0, -count % size]), [0, -(-count // size), size])
        return graph.op("Sub", graph.op("ReduceSum", folded, [1], keepdims=0), self.centre)


class References(NamedTuple):
    """A sample of the training images."""

    sketches: ndarray  # float16
    textures: ndarray
    groups: ndarray
    hashes: ndarray
    counts: ndarray  # of the training images that each stands for

    def take(self, rows: ndarray) -> "References":
        return References(*(column[rows] for column in self))


def textures_of(pixels: ndarray) -> ndarray:
    """Each image's contrast and roughness: the summed squares about its mean colour, and the least over steps."""
    rows = pixels[:, :: _row_step(pixels.shape[1])].transpose(0, 3, 1, 2).astype(np.float32, order="C")
    rows -= rows.mean((2, 3), keepdims=True)
    parts = (part.reshape(len(rows), -1) for part in (rows, *(rows[..., n:] - rows[..., :-n] for n in _STEPS)))
    with np.errstate(over="ignore"):
        contrast, *steps = (np.einsum("ij,ij->i", part, part) for part in parts)
    return np.nan_to_num(np.column_stack([contrast, np.min(steps, 0)]))


@dataclass(frozen=True, eq=False)
class Familiarity(PacksWeights):
    sketcher: Sketcher
    references: References
    limit: float  # of the distance from the references

    @classmethod
    def of(cls, sketcher: Sketcher, references: References) -> tuple["Familiarity", ndarray]:
        """With each reference's own novelty, while its group is left out."""
        groups = np.unique(references.groups, return_inverse=True)[1].astype(np.int32)
        left_out = left_out_distances(references.sketches, groups)
        limit = limit_of(left_out, references.counts)
        return cls(sketcher, references._replace(groups=groups), limit), (left_out / limit).astype(np.float32)

    def novelty(self, features: ndarray) -> ndarray:
        """By the features alone. An image is unfamiliar above 1."""
        (references, lengths, root), sketches = self._packed, self.sketcher(features)
        squares = lengths + np.einsum("ij,ij->i", sketches, sketches)[:, None]
        squares -= 2 * product(sketches, references)[:, : len(lengths)]
        # Smaller values would soon make denormals, which are slow.
        whitened = product(np.exp((-RATE * squares).clip(-20, 0)), root)
        return distances(np.einsum("ij,ij->i", whitened, whitened)) / np.float32(self.limit)

    def with_textures(self, novelty: ndarray, textures: ndarray) -> ndarray:
        (contrast, roughness), (flattest, roughest) = textures.T, self._texture_limits
        return np.maximum(
            novelty, np.float32(_PLAINLY_NOVEL) * ((contrast < flattest) | (roughness / roughest > contrast))
        )

    def export(self, graph: Builder, features: Value, images: Value, height: int) -> Value:
        """The novelty, from features and from raw N×H×W×C images of the fit's size."""

        def squares(values: Value, *axes: int, keepdims: int = 0) -> Value:
            return graph.op("ReduceSumSquare", values, list(axes), keepdims=keepdims)

        sketches, references = self.sketcher.export(graph, features), self.references.sketches
        dots = graph.op("Mul", graph.op("MatMul", sketches, graph.widened(references.T)), 2.0)
        apart = graph.op("Sub", graph.op("Add", squares(sketches, 1, keepdims=1), self._packed[1]), dots)
        kernel = graph.op("Exp", graph.op("Mul", graph.op("Relu", apart), -RATE))
        explained = squares(graph.op("MatMul", kernel, inverse_root(references)), 1)
        novelty = graph.op("Div", graph.op("Log", graph.op("Max", explained, LEAST_EXPLAINED)), -self.limit)
        rows, (flattest, roughest) = (
            graph.op("Slice", images, [0], [height], [1], [_row_step(height)]),
            self._texture_limits,
        )
        contrast = squares(graph.op("Sub", rows, graph.op("ReduceMean", rows, [1, 2])), 1, 2, 3)
        pairs = ((graph.op("Slice", rows, [n], [2**31], [2]), graph.op("Slice", rows, [0], [-n], [2])) for n in _STEPS)
        roughness = graph.op("Min", *(squares(graph.op("Sub", *pair), 1, 2, 3) for pair in pairs))
        rough = graph.op("Greater", graph.op("Div", roughness, roughest), contrast)
        odd = graph.op("Or", graph.op("Less", contrast, flattest), rough)
        return graph.op("Max", novelty, graph.op("Where", odd, float(_PLAINLY_NOVEL), 0.0))

    def store(self) -> dict[str, ndarray]:
        arrays = vars(self.sketcher) | self.references._asdict() | {"limit": np.array(self.limit)}
        return {f"familiarity.{name}": array for name, array in arrays.items()}

    @classmethod
    def restore(cls, head: Head, stored: StoredArrays) -> "Familiarity":
        stored, width = stored._replace(stem="familiarity."), sum(head.widths)
        sketcher = Sketcher(stored.array("factors", width), stored.array("centre", min(width, SKETCH_SIZE)))
        sketches = stored.array("sketches", None, len(sketcher.centre), dtype=np.float16)
        count, limit = len(sketches), stored.number("limit")
        groups, counts = stored.array("groups", count, dtype=np.int32), stored.array("counts", count)
        textures, hashes = stored.array("textures", count, 2), stored.array("hashes", count, dtype=np.uint64)
        if not 0 < count <= MOST_REFERENCES or limit < 1e-6 or (counts <= 0).any() or (textures < 0).any():
            raise ValueError("its record of familiar images is out of range")
        return cls(sketcher, References(sketches, textures, groups, hashes, counts), limit)

    @cached_property
    def _texture_limits(self) -> tuple[float, float]:
        """The least contrast, and the most roughness for each unit of it."""
        contrast, roughness = self.references.textures.T.astype(float)
        ratios = np.divide(roughness, contrast, out=np.zeros_like(contrast), where=contrast > 0)
        roughest = min(_ROUGHER * ratios.max(), max(_NEARLY_NOISE, 1.05 * np.quantile(ratios, 0.99)))
        return float(_FLATTER * contrast.min()), float(roughest or 1)

    @cached_property
    def _packed(self) -> tuple[Right, ndarray, Right]:
        references = self.references.sketches.astype(np.float32)
        root = inverse_root(references)
        root[np.abs(root) < 1e-12] = 0
        return as_right(references.T, np.int16), np.square(references).sum(1), as_right(root, np.float32)


def _row_step(height: int) -> int:
    return max(height // _ROWS, 1)
