"""archc as scikit-learn estimators."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy import ndarray
from scipy import special

from archc.data import as_labels
from archc.data.flat_rows import plain_image_shape
from archc.errors import DataError
from archc.language import Architecture, ShapeError
from archc.model.applying import scores_of
from archc.runtimes.local import LocalRuntime
from archc.solvers.calibration import softmax
from archc.support.extras import require
from archc.workflows.fit import fit, needs_labels
from archc.workflows.presets import as_recipe

require("sklearn", extra="sklearn", purpose="archc.sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin  # noqa: E402
from sklearn.utils import Tags  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["ArchClassifier", "ArchTransformer"]


class _ArchEstimator(BaseEstimator):
    def __init__(
        self,
        architecture: str | Architecture | None = None,
        *,
        image_shape: Sequence[int] | None = None,
        class_weight: str | Mapping[Any, float] | None = "auto",
        pretrained: bool = True,
        seed: int = 0,
        threads: int | None = None,
        memory: int | str | None = None,
        optimize: bool = True,
        cache: bool = False,  # a search would fill it with layers of folds that never come again
    ) -> None:
        self.architecture = architecture
        self.image_shape = image_shape
        self.class_weight = class_weight
        self.pretrained = pretrained
        self.seed = seed
        self.threads = threads
        self.memory = memory
        self.optimize = optimize
        self.cache = cache

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _fit(self, x: ndarray, labels: ndarray | None, **given: Any) -> None:
        settings = self.get_params() | given
        architecture, image_shape = settings.pop("architecture"), settings.pop("image_shape")
        cause = None
        if x.ndim == 2 and image_shape is None and (shape := plain_image_shape(x)):
            cause = (
                f"these rows of {x.shape[1]:,} values look like flattened images; give image_shape={shape}, "
                f"or image_shape=(1, 1, {x.shape[1]}) if they are features"
            )
            if not isinstance(as_recipe(architecture), Architecture):  # a preset would take no filters
                raise DataError(cause)
        try:
            self.model_ = fit(architecture, self._images(x), labels, **settings)
        except ShapeError as error:
            if x.ndim > 2 or image_shape is not None:
                raise
            cause = f"without image_shape, each row is a 1×1×{x.shape[1]} map, and {error.cause}"
            raise ShapeError(cause, "give image_shape=(height, width, channels)") from error
        if cause:
            warnings.warn(cause, stacklevel=3)

    def _labelled(self, x: Any, y: Any) -> tuple[ndarray, ndarray, ndarray]:
        """The checked array, the classes, and the labels as a model file can hold them."""
        x, y = validate_data(self, x, y, allow_nd=True)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        return x, classes, as_labels(classes, len(classes))[codes]

    def _new_images(self, x: Any) -> ndarray:
        check_is_fitted(self)
        return self._images(validate_data(self, x, reset=False, allow_nd=True))

    def _images(self, x: ndarray) -> ndarray:
        if x.ndim > 2:
            return x
        shape = (1, 1, x.shape[1]) if self.image_shape is None else tuple(self.image_shape)
        if len(shape) not in (2, 3) or math.prod(shape) != x.shape[1]:
            raise DataError(f"image_shape={shape} is not the (H, W) or (H, W, C) of rows of {x.shape[1]} values")
        return x.reshape(len(x), *shape)


class ArchClassifier(ClassifierMixin, _ArchEstimator):
    """Classifies N×H×W or N×H×W×C images, or flat rows that `image_shape` folds into such images.

    The other parameters are those of `archc.fit`. Once fitted, `model_` is the `archc.Model`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """The rows of each of `groups` stay on one side of the split that chooses the penalty."""
        x, classes, labels = self._labelled(X, y)
        self._fit(x, labels, groups=groups, sample_weight=sample_weight, **self._class_weight(classes))
        self.classes_ = classes[np.isin(as_labels(classes, len(classes)), self.model_.classes)]  # that have any weight
        return self

    def predict(self, X: Any) -> ndarray:
        scores = self._scores(X)
        return self.classes_[scores.argmax(1)]

    def predict_proba(self, X: Any) -> ndarray:
        return softmax(self._scores(X))

    def predict_log_proba(self, X: Any) -> ndarray:
        """Finite, even where the probability rounds to zero."""
        return special.log_softmax(self._scores(X), 1)

    def decision_function(self, X: Any) -> ndarray:
        """Scores whose softmax is the probabilities; or for two classes, the second's log-odds."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _scores(self, x: Any) -> ndarray:
        images, runtime = self._new_images(x), LocalRuntime(self.threads)
        return scores_of(self.model_, self.model_.checked(images, runtime), runtime)

    def _class_weight(self, classes: ndarray) -> dict[str, Any]:
        """A dict may name classes that one fold of a search lacks, unless it also misses some that it has."""
        if not isinstance(self.class_weight, Mapping):
            return {}
        names = dict(zip(classes.tolist(), as_labels(classes, len(classes)).tolist(), strict=True))
        is_whole = names.keys() <= self.class_weight.keys()
        weights = self.class_weight.items()
        return {"class_weight": {names.get(key, key): value for key, value in weights if key in names or not is_whole}}


class ArchTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _ArchEstimator):
    """Turns images into the features that the network's classifier gets. It takes what `ArchClassifier` takes."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Only a preset, or a network with a Fisher `C`, needs `y`."""
        if needs_labels(as_recipe(self.architecture)):
            x, _, labels = self._labelled(X, y)
        else:
            x, labels = validate_data(self, X, allow_nd=True), None
        self._fit(
            x, labels, groups=groups, **({"class_weight": "none"} if isinstance(self.class_weight, Mapping) else {})
        )
        self._n_features_out = self.model_.head.features
        return self

    def transform(self, X: Any) -> ndarray:
        images = self._new_images(X)
        return self.model_.transform(images)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = needs_labels(as_recipe(self.architecture))
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
