"""What the estimators share: their parameters, and rows or arrays as images."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from archc.data import as_labels
from archc.data.flat_rows import plain_image_shape
from archc.errors import DataError
from archc.language import Architecture, ShapeError
from archc.workflows.fit import fit
from archc.workflows.presets import as_recipe


class ArchEstimator(BaseEstimator):
    def __init__(
        self,
        architecture: str | Architecture | None = None,
        *,
        image_shape: Sequence[int] | None = None,
        pretrained: bool = True,
        seed: int = 0,
        threads: int | None = None,
        memory: int | str | None = None,
        optimize: bool = True,
        cache: bool = False,  # a search would fill it with layers of folds that never come again
    ) -> None:
        self.architecture = architecture
        self.image_shape = image_shape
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

    def _predictions(self, x: Any) -> Any:
        images = self._new_images(x)
        return self.model_.predictions(images)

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


class OfClasses(ArchEstimator):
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
        cache: bool = False,
    ) -> None:
        super().__init__(
            architecture, image_shape=image_shape, pretrained=pretrained, seed=seed, threads=threads, memory=memory,
            optimize=optimize, cache=cache,
        )  # fmt: skip
        self.class_weight = class_weight

    def _labelled(self, x: Any, y: Any) -> tuple[ndarray, ndarray, ndarray]:
        """The checked array, the classes, and the labels as a model file can hold them."""
        x, y = validate_data(self, x, y, allow_nd=True)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        return x, classes, as_labels(classes, len(classes))[codes]
