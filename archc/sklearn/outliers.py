"""Defects, from good images alone."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import validate_data

from archc.language import Architecture
from archc.sklearn.base import ArchEstimator


class ArchOutlierDetector(OutlierMixin, ArchEstimator):
    """Is fitted on good images, and flags about `false_alarm_rate` of new good ones.

    It takes the images and the other parameters that `ArchClassifier` takes.
    """

    def __init__(
        self,
        architecture: str | Architecture | None = None,
        *,
        image_shape: Sequence[int] | None = None,
        false_alarm_rate: float | None = None,
        pretrained: bool = True,
        seed: int = 0,
        threads: int | None = None,
        memory: int | str | None = None,
        optimize: bool = True,
        cache: bool = False,
    ) -> None:
        super().__init__(
            architecture, image_shape=image_shape, pretrained=pretrained, seed=seed, threads=threads, memory=memory,
            optimize=optimize, cache=cache,
        )  # fmt: skip
        self.false_alarm_rate = false_alarm_rate

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """All images count as good, whatever `y` is."""
        self._fit(validate_data(self, X, allow_nd=True, ensure_min_samples=2), None, task="anomaly", groups=groups)
        self.offset_ = -self.model_.assumptions()["threshold"]
        return self

    def predict(self, X: Any) -> ndarray:
        """1 for a good image, and -1 for an anomalous one."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def score_samples(self, X: Any) -> ndarray:
        """The anomaly score, negated: the lower, the odder."""
        return -self._predictions(X).scores

    def decision_function(self, X: Any) -> ndarray:
        """Negative for an anomalous image."""
        return self.score_samples(X) - self.offset_
