"""Which labels are wrong, from scores that were made without them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy import optimize, special

from archc.kernels.similarity import dot_products, gaussian
from archc.solvers.leave_out import LeaveOut
from archc.support.units import spans

MOST_AT_ONCE = 4000  # points whose kernel matrix is inverted
_PENALTY, _PENALTY_OF_DOUBT = 0.1, 0.3  # of a trusted point, and for each unit of the odds against its label
_REFITS = 2
_LEAST_RATE, _MOST_RATE = 1e-3, 0.4
_OFFSET_VARIANCE = 1.0  # of the prior on each class's offset, in logits
# Where the classes lie well apart, a blunt softmax explains swapped labels as well as a share of swaps does. This gain
# in log-likelihood, for each unit of log sharpness, settles it for the swaps.
_PULL_TO_SHARPNESS = 5
_SAMPLE = 4000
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


class _Noise(NamedTuple):
    """The true class follows a softmax of the scores, and a share of the labels was swapped for any other."""

    sharpness: float
    rate: float
    offsets: ndarray

    @classmethod
    def of(cls, values: ndarray) -> "_Noise":
        return cls(np.exp(values[0]), special.expit(values[1]), values[2:])

    def log_probabilities(self, scores: ndarray, labels: ndarray) -> tuple[ndarray, ndarray, ndarray]:
        """Of the classes, and of each label as a right one and as a wrong one."""
        classes = special.log_softmax(self.sharpness * scores + self.offsets, 1)
        own, swap = classes[np.arange(len(labels)), labels], self.rate / (len(self.offsets) - 1)
        return classes, np.log1p(-self.rate) + own, np.log(-swap * np.expm1(np.minimum(own, -1e-12)))

    def doubts(self, scores: ndarray, labels: ndarray) -> Doubts:
        classes, right, wrong = self.log_probabilities(scores.astype(np.float64), labels)
        places = np.arange(len(labels)), labels
        own, classes[places] = classes[places], -np.inf
        return Doubts(wrong - right, classes.argmax(1), classes.max(1) > own)


def doubts_of(scores: ndarray, labels: ndarray) -> Doubts:
    """Under the noise that makes a sample of the labels likeliest."""
    rows = np.sort(np.random.default_rng(0).permutation(len(labels))[:_SAMPLE])
    sample = scores[rows].astype(np.float64)
    sample -= sample.mean(1, keepdims=True)
    spread, start = sample.std() or 1, np.r_[1.0, special.logit(0.05), np.zeros(scores.shape[1])]
    bounds = [(-5, 2.5), special.logit([_LEAST_RATE, _MOST_RATE]), *[(None, None)] * scores.shape[1]]
    search = {"jac": True, "method": "L-BFGS-B", "bounds": bounds, "options": {"maxiter": 40}}
    noise = _Noise.of(optimize.minimize(_loss, start, (sample / spread, labels[rows]), **search).x)
    noise = noise._replace(sharpness=noise.sharpness / spread)
    parts = (noise.doubts(scores[span], labels[span]) for span in spans(len(labels), _SAMPLE))
    return Doubts(*map(np.concatenate, zip(*parts, strict=True)))


def _loss(values: ndarray, scores: ndarray, labels: ndarray) -> tuple[float, ndarray]:
    """With its gradient."""
    noise, places = _Noise.of(values), (np.arange(len(labels)), labels)
    classes, right, wrong = noise.log_probabilities(scores, labels)
    total, rate = np.logaddexp(right, wrong), noise.rate
    pull = (1 - rate - rate / (scores.shape[1] - 1)) * np.exp(classes[places] - total)
    by_logit = pull[:, None] * np.exp(classes)
    by_logit[places] -= pull
    prior, gain = noise.offsets / _OFFSET_VARIANCE, min(len(labels) / 25, _PULL_TO_SHARPNESS)
    by_sharpness, by_rate = noise.sharpness * np.vdot(by_logit, scores) - gain, (rate - np.exp(wrong - total)).sum()
    value = prior @ noise.offsets / 2 - gain * values[0] - total.sum()
    return value, np.r_[by_sharpness, by_rate, by_logit.sum(0) + prior]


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
