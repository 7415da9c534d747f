"""From left-out scores to a value and an interval, each a broken line over the score."""

import numpy as np
from numpy import ndarray

COVERAGE = 0.9
_IMAGES_FOR_A_KNOT, _MOST_KNOTS = 100, 10
_STIFFNESS = 10  # in images: what holds the value to the score
_LEAST_REACH = 0.05  # of the mean residual, on either side


def hat_functions(values: ndarray, knots: ndarray) -> ndarray:
    """Knots × values: each value's shares in the knots around it."""
    return np.array([np.interp(values, knots, own) for own in np.eye(len(knots))])


def broken_lines(scores: ndarray, knots: ndarray, offsets: ndarray) -> ndarray:
    """For each row of offsets: the scores, moved by what it has at the knots around them, or at the outermost."""
    return scores + np.array([np.interp(scores, knots, own) for own in offsets])


def fit_lines(scores: ndarray, truth: ndarray, on_bounds: ndarray, weights: ndarray) -> tuple[ndarray, ndarray]:
    """Knots, and offsets there for the value and for its interval's ends.

    `on_bounds` masks the targets that lie on the lower bound and on the upper one, to which all will be clipped.
    """
    count = min(max(len(scores) // _IMAGES_FOR_A_KNOT, 1), _MOST_KNOTS)
    knots = np.quantile(scores, (np.arange(count) + 0.1) / (count - 0.8) if count > 1 else [0.5])
    knots += 1e-3 * np.arange(count)  # apart, even where the scores are all alike
    hats = hat_functions(scores, knots)
    shares = hats * weights / weights.mean()
    # Ridge shrinks towards the mean, and cannot know that targets pile up at a bound. The line undoes both.
    moves = np.linalg.solve(shares @ hats.T + _STIFFNESS * np.eye(count), shares @ (truth - scores))
    moves = np.maximum.accumulate(knots + moves) - knots if count > 1 else np.zeros(1)
    residuals = truth - scores - moves @ hats
    tails = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
    reaches = np.array([_quantiles(residuals, own + 1e-12, tails) for own in shares]).T * [[-1], [1]]
    reaches = np.maximum(reaches, _LEAST_REACH * np.abs(residuals).mean() + 1e-30)
    below, above = reaches @ hats
    # How far each interval must be stretched to hold its target. One that is clipped holds a target on the bound.
    needed = np.maximum(-residuals / below * ~on_bounds[1], residuals / above * ~on_bounds[0])
    share = COVERAGE * (1 + 1 / len(scores))  # a new image is as likely to take any rank
    stretch = _quantiles(needed, weights, (min(share, 1),))[0] * max(share, 1)
    return knots, moves + np.vstack([np.zeros(count), stretch * reaches * [[-1], [1]]])


def _quantiles(values: ndarray, weights: ndarray, shares: tuple[float, ...]) -> ndarray:
    order = np.argsort(values)
    totals = np.cumsum(weights[order], dtype=float)
    return values[order[np.searchsorted(totals, totals[-1] * np.array(shares))]]
