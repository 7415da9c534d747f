"""How well a class's probability tells its images from the others, at every threshold."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray


@dataclass(frozen=True, eq=False)
class Separation:
    """With a threshold at each image of the class, from the likeliest down."""

    found: ndarray  # images of the class that reach it
    false_alarms: ndarray  # other images that reach it
    ahead: ndarray  # other images that are above it, and not level with it
    others: int

    @classmethod
    def of(cls, probabilities: ndarray, own: ndarray) -> "Separation":
        """`own` marks the images of the class. There must be some, and some others."""
        inside, outside = np.sort(-probabilities[own]), np.sort(-probabilities[~own])
        found, false_alarms = (np.searchsorted(ranked, inside, "right") for ranked in (inside, outside))
        return cls(found, false_alarms, np.searchsorted(outside, inside), len(outside))

    @property
    def recall(self) -> ndarray:
        return self.found / len(self.found)

    @property
    def precision(self) -> ndarray:
        return self.found / (self.found + self.false_alarms)

    @property
    def auc(self) -> float:
        """The chance that an image of the class is ranked above another. A tie counts half."""
        return 1 - float((self.false_alarms + self.ahead).mean()) / 2 / self.others

    @property
    def average_precision(self) -> float:
        return float(self.precision.mean())
