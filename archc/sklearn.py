"""archc as scikit-learn estimators."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy import ndarray

from archc.data import as_labels
from archc.errors import DataError
from archc.language import Architecture, ShapeError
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

    def _fit(self, x: ndarray, labels: ndarray | None, groups: Any) -> None:
        settings = self.get_params()
        architecture, image_shape = settings.pop("architecture"), settings.pop("image_shape")
        if isinstance(self.class_weight, Mapping):
            settings["class_weight"] = "none"
        try:
            self.model_ = fit(architecture, self._images(x), labels, groups=groups, **settings)
        except ShapeError as error:
            if x.ndim > 2 or image_shape is not None:
                raise
            cause = f"without image_shape, each row is a 1×1×{x.shape[1]} map, and {error.cause}"
            raise ShapeError(cause, "give image_shape=(height, width, channels)") from error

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

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """The rows of each of `groups` stay on one side of the split that chooses the penalty."""
        x, self.classes_, labels = self._labelled(X, y)
        self._fit(x, labels, groups)
        if isinstance(self.class_weight, Mapping):
            self.model_ = self.model_.reweighted([self.class_weight.get(name, 1) for name in self.classes_])
        return self

    def predict(self, X: Any) -> ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(1)]

    def predict_proba(self, X: Any) -> ndarray:
        images = self._new_images(X)
        return self.model_.predict_proba(images)


class ArchTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _ArchEstimator):
    """Turns images into the features that the network's classifier gets. It takes what `ArchClassifier` takes."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Only a preset, or a network with a Fisher `C`, needs `y`."""
        if needs_labels(as_recipe(self.architecture)):
            x, _, labels = self._labelled(X, y)
        else:
            x, labels = validate_data(self, X, allow_nd=True), None
        self._fit(x, labels, groups)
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
