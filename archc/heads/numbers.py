"""The number task: a value for each target, with an interval from the residuals of images that were left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy import ndarray

from archc.heads.columns import Columns
from archc.heads.predictions import NumberPredictions
from archc.heads.readout import Readout
from archc.solvers.intervals import COVERAGE, broken_lines, fit_lines, hat_functions
from archc.solvers.stacking import bumps, fit_bumps
from archc.support.onnx_builder import Builder, Output, Value
from archc.support.stored_arrays import StoredArrays

_PARTS, _MOST_TARGETS_WITH_PARTS = 8, 16  # of a target's range, which are regressed too
_UNBOUNDED = np.finfo(float).max
_PILE_SHARE, _LEAST_PILE = 0.05, 5  # of images with the very least or greatest target, which make that a bound
_FLOAT32_OFFSET, _FLOAT32_SCALES = 1000, (1e-30, 1e30)  # the first in standard deviations


class Numbers(Columns):
    task = "number"

    @cached_property
    def truth(self) -> ndarray:
        """What tells the young from the adult is not what tells the adult from the old, so each part has a score."""
        if len(self.names) > _MOST_TARGETS_WITH_PARTS:
            return self.standardised
        ends = np.quantile(self.standardised, [0.01, 0.99], 0).T + np.array([0, 1e-3])
        knots = (np.linspace(low, high, _PARTS) for low, high in ends)
        parts = (hats.T for hats in map(hat_functions, self.standardised.T, knots))
        return np.hstack([self.standardised, *parts], dtype=np.float32)

    @cached_property
    def standardisation(self) -> tuple[ndarray, ndarray]:
        offsets = self.table - self.table[0]
        unit = np.abs(offsets).max(0) + np.finfo(float).tiny  # so that no square overflows
        return self.table[0] + unit * (offsets / unit).mean(0), unit * (offsets / unit).std(0)

    def readout(self, rows: ndarray, scores: ndarray, groups: ndarray, weights: ndarray) -> "NumberReadout":
        (centres, scales), bounds, count = self.standardisation, self._bounds(), len(self.names)

        def fitted(columns: ndarray) -> tuple[ndarray, ...]:
            truth, on_bounds = self.truth[rows, columns[0]], self.table[rows, columns[0]] == bounds[:, columns[:1]]
            *stacked, values = fit_bumps(scores[:, columns].astype(float), truth, groups[rows], weights[rows])
            return *stacked, *fit_lines(values, truth, on_bounds, weights[rows])

        arrays = map(np.array, zip(*map(fitted, _columns(count, self.outputs // count)), strict=True))
        means = centres + scales * self.mean(self.standardised, weights)
        return NumberReadout(self.names, centres, scales, means, bounds, *arrays)

    def _bounds(self) -> ndarray:
        """What no target can pass: an end at which many pile up, or else zero if all are on one side of it."""
        ends = np.array([self.table.min(0), self.table.max(0)])
        piles = (self.table == ends[:, None]).sum(1) >= max(_PILE_SHARE * len(self.table), _LEAST_PILE)
        outwards = np.array([[-1], [1]])
        return np.where(piles, ends, np.where(outwards * ends <= 0, 0, outwards * _UNBOUNDED))


@dataclass(frozen=True, eq=False)
class NumberReadout(Readout):
    """A value or an interval's end is centre + scale·(a broken line over the score plus bumps), within the bounds."""

    task = "number"

    centres: ndarray
    scales: ndarray
    means: ndarray  # of the training images' targets, by their weights
    bounds: ndarray  # 2 × targets
    factors: ndarray  # targets × (its own score, and those of its parts)
    places: ndarray  # of the bumps: targets × bumps × the same
    heights: ndarray  # targets × bumps
    knots: ndarray  # targets × knots
    offsets: ndarray  # targets × (value, low, high) × knots

    @property
    def outputs(self) -> int:
        return self.factors.size

    def predictions(self, scores: ndarray, novelty: ndarray | None = None) -> NumberPredictions:
        each = zip(_columns(*self.factors.shape), self.factors, self.places, self.heights, strict=True)
        moved = (scores[:, c[0]] + (bumps(scores[:, c] * f, at) * heights).sum(1) for c, f, at, heights in each)
        lines = np.stack(list(map(broken_lines, moved, self.knots, self.offsets)), -1)
        values, low, high = np.clip(self.centres + self.scales * lines, *self.bounds)
        return NumberPredictions(values, low, high, self.names, self.means, novelty)

    def export(self, graph: Builder, scores: Value) -> dict[str, Output]:
        """In float64 only where float32 would blur the values, since not every runtime has it."""
        sizes = np.maximum(self.scales, np.abs(self.centres))
        blurs = (np.abs(self.centres) > _FLOAT32_OFFSET * self.scales) & (self.scales > 0)
        blurs |= (sizes > 0) & (sizes != sizes.clip(*_FLOAT32_SCALES))
        dtype = np.float64 if blurs.any() else np.float32
        scores = self._exported_scores(graph, scores)
        along = graph.op("Sub", graph.op("Unsqueeze", scores, [2]), self.knots)
        gaps = np.diff(self.knots, append=self.knots[:, -1:] + 1)
        ramps = graph.op("Clip", graph.op("Div", along, gaps), 0.0, 1.0)

        def output(offsets: ndarray) -> Output:
            rises = graph.op("Mul", ramps, np.diff(offsets, append=offsets[:, -1:]))
            line = graph.op("Sum", scores, offsets[:, 0], graph.op("ReduceSum", rises, [2], keepdims=0))
            value = graph.cast(line, dtype)
            low, high = self.bounds.clip(np.finfo(dtype).min, np.finfo(dtype).max)
            for kind, numbers in (("Mul", self.scales), ("Add", self.centres), ("Max", low), ("Min", high)):
                value = graph.op(kind, value, graph.exactly(numbers.astype(dtype)))
            return Output(value, ["batch", len(self.names)], dtype)

        return dict(zip(("value", "low", "high"), map(output, self.offsets.swapaxes(0, 1)), strict=True))

    def _exported_scores(self, graph: Builder, scores: Value) -> Value:
        columns = _columns(*self.factors.shape)
        points = graph.op("Mul", graph.op("Gather", scores, columns[:, None], axis=1), self.factors[:, None])
        distances = graph.op("ReduceSumSquare", graph.op("Sub", points, self.places), [3], keepdims=0)
        moves = graph.op("Mul", graph.op("Exp", graph.op("Neg", distances)), self.heights)
        own = graph.op("Gather", scores, columns[:, 0], axis=1)
        return graph.op("Add", own, graph.op("ReduceSum", moves, [2], keepdims=0))

    def to_dict(self) -> dict[str, Any]:
        return {"interval": COVERAGE}

    def store(self) -> dict[str, ndarray]:
        return {f"number.{name}": array for name, array in vars(self).items() if name != "names"}

    @classmethod
    def restore(cls, names: ndarray, facts: Mapping[str, Any], stored: StoredArrays) -> Self:
        stored, count = stored._replace(stem="number."), len(names)
        centres, scales, means = (stored.array(name, count, dtype=float) for name in ("centres", "scales", "means"))
        bounds, knots = stored.array("bounds", 2, count, dtype=float), stored.array("knots", count, None, dtype=float)
        offsets = stored.array("offsets", count, 3, knots.shape[1], dtype=float)
        in_order = (np.diff(knots) > 0).all() and (np.diff(offsets[:, [1, 0, 2]], axis=1) >= 0).all()
        if not (knots.size and in_order and (scales >= 0).all() and (bounds[0] <= bounds[1]).all()):
            raise ValueError("its targets' scales, bounds or intervals are out of order")
        factors, heights = (stored.array(name, count, None, dtype=float) for name in ("factors", "heights"))
        places = stored.array("places", count, heights.shape[1], factors.shape[1], dtype=float)
        if not 0 < factors.shape[1] <= 1 + _PARTS:
            raise ValueError("its targets have too many parts")
        return cls(names, centres, scales, means, bounds, factors, places, heights, knots, offsets)


def _columns(targets: int, each: int) -> ndarray:
    """For each target, the column of its own score and then those of its parts."""
    return np.column_stack([np.arange(targets), np.arange(targets, targets * each).reshape(targets, each - 1)])
