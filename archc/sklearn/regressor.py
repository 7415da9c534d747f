"""One or more numbers for each image."""

from typing import Any, Self

from numpy import ndarray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from archc.data.targets import names_of
from archc.sklearn.base import ArchEstimator


class ArchRegressor(MultiOutputMixin, RegressorMixin, ArchEstimator):
    """Predicts N or N × k numbers. It takes the images and the parameters that `ArchClassifier` takes."""

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        names, (x, y) = (
            names_of(y),
            validate_data(self, X, y, allow_nd=True, multi_output=True, y_numeric=True, ensure_min_samples=2),
        )
        self._fit(x, y, task="number", target_names=names or None, groups=groups, sample_weight=sample_weight)
        self._target_shape = y.shape[1:]
        return self

    def predict(self, X: Any) -> ndarray:
        return self._predictions(X).values.reshape(-1, *self._target_shape)

    def predict_interval(self, X: Any) -> tuple[ndarray, ndarray]:
        """The lower and the upper ends of the 90% intervals, each shaped as `predict`'s values are."""
        predictions = self._predictions(X)
        return predictions.low.reshape(-1, *self._target_shape), predictions.high.reshape(-1, *self._target_shape)
