"""Features for other estimators."""

from collections.abc import Mapping
from typing import Any, Self

from numpy import ndarray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from archc.sklearn.base import OfClasses
from archc.workflows.fit import needs_labels
from archc.workflows.presets import as_recipe


class ArchTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, OfClasses):
    """Turns images into the features that the network's classifier gets. It takes what `ArchClassifier` takes."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Only a preset, or a network with a Fisher `C`, needs `y`."""
        if needs_labels(as_recipe(self.architecture)):
            x, _, labels = self._labelled(X, y)
        else:
            x, labels = validate_data(self, X, allow_nd=True), None
        self._fit(
            x,
            labels,
            task="classes",
            groups=groups,
            **({"class_weight": "none"} if isinstance(self.class_weight, Mapping) else {}),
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
