"""Decisions that reach a wanted recall: a class is answered from some probability up, and never below it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.errors import SettingsError
from archc.solvers.calibration import share_interval

_SUREST = 30  # in log-odds: the most that a probability in float64 still tells apart
_ROUNDS = 20  # in which several classes' thresholds make way for each other


class Threshold(NamedTuple):
    """With what it did to images that the classifier was fitted without. `plain_…` is without any threshold."""

    label: str
    wanted: float
    probability: float
    recall: float
    recall_interval: tuple[float, float]
    images: int  # of the class
    false_alarms: int
    other_images: int
    plain_recall: float
    plain_false_alarms: int


def decided(scores: ndarray, classes: ndarray, thresholds: Sequence[Threshold]) -> tuple[ndarray, ndarray]:
    """Each row's class, by number, and how far its scores are from giving another."""
    names = classes.astype(str).tolist()
    cuts = {names.index(each.label): math.log(each.probability / (1 - each.probability)) for each in thresholds}
    return _decided(scores, cuts)


def thresholds_for(
    wanted: Mapping[int, float], scores: ndarray, labels: ndarray, groups: ndarray, classes: ndarray
) -> tuple[Threshold, ...]:
    """From the scores of images that were left out."""
    cuts, plain = _cuts(wanted, scores, labels, classes), scores.argmax(1)
    answers = _decided(scores, cuts)[0]

    def threshold(label: int) -> Threshold:
        own = labels == label
        found, plainly_found = answers == label, plain == label
        return Threshold(
            str(classes[label]), wanted[label], 1 / (1 + math.exp(-cuts[label])),
            float(found[own].mean()), share_interval(found[own], groups[own]), int(own.sum()),
            int(found[~own].sum()), int((~own).sum()), float(plainly_found[own].mean()), int(plainly_found[~own].sum()),
        )  # fmt: skip

    return tuple(map(threshold, wanted))


def _cuts(wanted: Mapping[int, float], scores: ndarray, labels: ndarray, classes: ndarray) -> dict[int, float]:
    """In log-odds."""
    needed = {}
    for label, share in wanted.items():
        if not 0 < (count := int((labels == label).sum())) < len(labels):
            raise SettingsError(
                f"the recall of {classes[label]} cannot be set: there are too few distinct images or groups "
                "to leave some of that class, and of another, out of the fit"
            )
        needed[label] = min(math.ceil(share * (count + 1)), count)  # a new image is as likely to take any rank
    odds, cuts = {label: _log_odds(scores, label) for label in wanted}, dict.fromkeys(wanted, math.inf)
    for _ in range(_ROUNDS):
        for label in wanted:
            rivals = np.max([np.zeros(len(labels)), *(odds[c] - cuts[c] for c in wanted if c != label)], 0)
            cuts[label] = _cut(odds[label] - rivals, labels == label, needed[label])
        answers = _decided(scores, cuts)[0]
        if all((answers[labels == label] == label).sum() >= count for label, count in needed.items()):
            return cuts
    names = " and ".join(str(classes[label]) for label in wanted)
    raise SettingsError(f"the classifier cannot reach the recall of {names} at once; ask for less, or for one class")


def _cut(odds: ndarray, own: ndarray, needed: int) -> float:
    """Low enough for so many of the class, and then for all that cost no more false alarms. Midway in that gap."""
    others = odds[~own]
    below = others[others < np.sort(odds[own])[-needed]]
    last = odds[own & (odds > below.max(initial=-np.inf))].min()
    return float(np.clip((last + below.max()) / 2 if len(below) else last - 1, -_SUREST, _SUREST))


def _decided(scores: ndarray, cuts: Mapping[int, float]) -> tuple[ndarray, ndarray]:
    """Of the classes that reach their cut, the one furthest above it; or else the likeliest that has none."""
    ranks = scores.astype(np.float64)
    if cuts:
        ranks[:, list(cuts)] = -np.inf
        ranks -= np.nan_to_num(ranks.max(1, keepdims=True), neginf=0)
        for label, cut in cuts.items():
            ranks[:, label] = _log_odds(scores, label) - cut
    second, first = np.partition(ranks, -2, axis=1)[:, -2:].T
    return ranks.argmax(1), first - second


def _log_odds(scores: ndarray, label: int) -> ndarray:
    return scores[:, label] - np.logaddexp.reduce(np.delete(scores, label, 1).astype(np.float64), 1)
