"""A kernel's learning curve: the same features and settings, solved on parts of the images and scored on the rest."""

from statistics import fmean
from typing import Any

import numpy as np

from archc.data import folds
from archc.execution.sampling import chosen
from archc.fitting.deciding import Decider, LeftOut
from archc.heads.features import Choice
from archc.heads.kernel import KernelFit

_PARTS = (8, 4, 2)  # that the images are dealt into
_IMAGES_FOR_A_POINT = 1000  # smaller parts are fitted in turn, and averaged
_MOST_SCORED = 3000


def learning_curve(fit: KernelFit, choice: Choice, decider: Decider, whole: LeftOut) -> list[Any]:
    """After `finish`. `whole` gives the last point. The points are of the decider's kind."""
    labels, groups = decider.targets.values, decider.groups
    curve: list[Any] = []
    scorable = np.isin(np.arange(len(labels)), whole.numbers[chosen(0, whole.numbers, _MOST_SCORED / len(labels))])
    for count in _PARTS:
        if count > groups.max() + 1 or len(labels) < count * len(decider.targets.classes):
            continue
        dealt, points = folds(labels, count, decider.seed, groups), []
        for index in range(min(count, -(-_IMAGES_FOR_A_POINT * count // len(labels)))):
            if (others := scorable & (dealt != index)).any():
                scored = LeftOut(*fit.part(dealt == index).scores_of_others(fit, others, choice))
                points.append(decider.curve_point((dealt == index).sum(), scored, corrected=False))
        if points:
            images, *figures = map(fmean, zip(*points, strict=True))
            curve.append(type(points[0])(round(images), *figures))
    last = whole.take(scorable[whole.numbers])
    images = len(labels) if fit.is_direct else len(labels) - round(fmean(mask.sum() for mask in decider.masks))
    return [*curve, decider.curve_point(images, last, corrected=True)]
