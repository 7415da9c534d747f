"""Which labels are wrong, from scores that were made without them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import optimize, special

from archc.kernels.similarity import dot_products, gaussian
from archc.solvers.leave_out import LeaveOut

MOST_AT_ONCE = 4000  # points whose kernel matrix is inverted
_PENALTY, _PENALTY_OF_DOUBT = 0.1, 0.3  # of a trusted point, and for each unit of the odds against its label
_REFITS = 2
_LEAST_RATE, _MOST_RATE = 1e-3, 0.4
_OFFSET_VARIANCE = 1.0  # of the prior on each class's offset, in logits
# Where the classes lie well apart, a blunt softmax explains swapped labels as well as a share of swaps does. This gain
# in log-likelihood, for each image and unit of log sharpness, settles it for the swaps.
_PULL_TO_SHARPNESS = 0.007
_POWER_STEPS = 8


class Doubts(NamedTuple):
    log_odds: ndarray  # that each label is wrong
    rivals: ndarray  # the likeliest other class
    outscored: ndarray  # whether that is likelier than the label, by the image alone

    @property
    def probabilities(self) -> ndarray:
        return special.expit(self.log_odds)

    @property
    def suspects(self) -> ndarray:
        """Their rows, the likeliest first."""
        order = np.argsort(-self.log_odds, kind="stable")
        return order[(self.outscored | (self.log_odds > 0))[order]]


def doubts_of(scores: ndarray, labels: ndarray) -> Doubts:
    """The true class follows a softmax of the scores, and some share of the labels was swapped for any other.

    That share, the softmax's sharpness and each class's offset are those under which the labels are likeliest.
    """
    scores = scores.astype(np.float64) - scores.mean(1, keepdims=True)
    scores /= scores.std() or 1
    rows, others = np.arange(len(labels)), scores.shape[1] - 1

    def parts(values: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Log probabilities: of the classes, and of each label as a right and as a wrong one."""
        log_sharpness, rate, offsets = values[0], special.expit(values[1]), values[2:]
        classes = special.log_softmax(np.exp(log_sharpness) * scores + offsets, 1)
        own = classes[rows, labels]
        return classes, np.log1p(-rate) + own, np.log(rate / others) + np.log(-np.expm1(np.minimum(own, -1e-12)))

    def loss(values: ndarray) -> tuple[float, ndarray]:
        classes, right, wrong = parts(values)
        total, rate, shares = np.logaddexp(right, wrong), special.expit(values[1]), np.exp(classes)
        pull = (1 - rate - rate / others) * np.exp(classes[rows, labels] - total)
        by_logit = pull[:, None] * shares
        by_logit[rows, labels] -= pull
        by_sharpness, by_rate = np.exp(values[0]) * np.vdot(by_logit, scores), (rate - np.exp(wrong - total)).sum()
        prior, gain = values[2:] / _OFFSET_VARIANCE, _PULL_TO_SHARPNESS * len(labels)
        value = prior @ values[2:] / 2 - gain * values[0] - total.sum()
        return value, np.r_[by_sharpness - gain, by_rate, by_logit.sum(0) + prior]

    bounds = [(-5, 2.5), special.logit([_LEAST_RATE, _MOST_RATE]), *[(None, None)] * (others + 1)]
    start = np.r_[1.0, special.logit(0.05), np.zeros(others + 1)]
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 40})
    classes, right, wrong = parts(best.x)
    own, classes[rows, labels] = classes[rows, labels], -np.inf
    return Doubts(wrong - right, classes.argmax(1), classes.max(1) > own)


def kernel_doubts(points: ndarray, even: int, width: float, labels: ndarray, groups: ndarray) -> Doubts:
    """From kernel ridge without each point's group. It is fitted again with less weight on doubtful labels."""
    parts, penalties = list(neighbourhoods(points[:, :even])), np.full(len(points), _PENALTY)
    scores = np.zeros((len(points), labels.max() + 1), np.float32)
    for _ in range(1 + _REFITS):
        for rows in parts:
            own, (present, classes) = points[rows].astype(np.float32), np.unique(labels[rows], return_inverse=True)
            targets = np.eye(len(present), dtype=np.float32)[classes]
            matrix, shares = gaussian(width, *dot_products(own, own, even)), targets.mean(0)
            numbers = np.unique(groups[rows], return_inverse=True)[1]
            scores[np.ix_(rows, present)] = (
                LeaveOut(matrix, targets - shares, penalties[rows], numbers).outputs + shares
            )
        doubts = doubts_of(scores, labels)
        penalties = _PENALTY + _PENALTY_OF_DOUBT * np.exp(doubts.log_odds.clip(max=7))
    return doubts


def neighbourhoods(points: ndarray, rows: ndarray | None = None) -> Iterator[ndarray]:
    """Sets of at most MOST_AT_ONCE rows. Cuts across the direction of most spread keep most neighbours together."""
    rows = np.arange(len(points)) if rows is None else rows
    if len(rows) <= MOST_AT_ONCE:
        yield rows
        return
    sample = points[rows[:: len(rows) // MOST_AT_ONCE]].astype(np.float32)
    sample -= sample.mean(0)
    direction = np.random.default_rng(0).standard_normal(points.shape[1], np.float32)
    for _ in range(_POWER_STEPS):
        direction = sample @ direction @ sample
        direction /= np.linalg.norm(direction) or 1
    count = -(-len(rows) // MOST_AT_ONCE)
    places = np.concatenate([points[block] @ direction for block in np.array_split(rows, count)])
    for half in np.split(rows[np.argsort(places, kind="stable")], [len(rows) * (count // 2) // count]):
        yield from neighbourhoods(points, half)
