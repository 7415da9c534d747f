"""One class for each image, or any number of labels."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy import ndarray
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import is_multilabel
from sklearn.utils.validation import check_is_fitted, validate_data

from archc.data import as_labels
from archc.data.targets import as_array, names_of
from archc.heads.labels import LabelReadout
from archc.model.applying import scores_of
from archc.runtimes.local import LocalRuntime
from archc.sklearn.base import OfClasses
from archc.solvers.calibration import softmax


class ArchClassifier(ClassifierMixin, OfClasses):
    """Classifies N×H×W or N×H×W×C images, or flat rows that `image_shape` folds into such images.

    The other parameters are those of `archc.fit`. Once fitted, `model_` is the `archc.Model`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """The rows of each of `groups` stay on one side of the split that chooses the penalty."""
        x, classes, labels = self._labelled(X, y)
        self._fit(x, labels, task="classes", groups=groups, sample_weight=sample_weight, **self._class_weight(classes))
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


class ArchMultiLabelClassifier(ArchClassifier):
    """Gives each image any number of labels. `y` is N × labels of 0 and 1, as `MultiLabelBinarizer` makes it.

    As scikit-learn's own multi-label classifiers do, it takes a single column for classes.
    """

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        if y is None or not is_multilabel(y):
            return super().fit(X, y, groups, sample_weight)
        names, (x, y) = names_of(y), validate_data(self, X, y, allow_nd=True, multi_output=True)
        marks = as_array(y)
        self._fit(x, marks, task="labels", target_names=names or None, groups=groups, sample_weight=sample_weight)
        self.classes_, self._dtype = np.arange(marks.shape[1]), marks.dtype
        return self

    def predict(self, X: Any) -> ndarray:
        """1 where a label's probability reaches its own threshold."""
        return self._predictions(X).present.astype(self._dtype) if self._readout else super().predict(X)

    def predict_proba(self, X: Any) -> ndarray:
        return self._predictions(X).probabilities if self._readout else super().predict_proba(X)

    def predict_log_proba(self, X: Any) -> ndarray:
        return special.log_expit(self._log_odds(X)) if self._readout else super().predict_log_proba(X)

    def decision_function(self, X: Any) -> ndarray:
        """Each label's log-odds, less those of its threshold."""
        readout = self._readout
        return self._log_odds(X) - special.logit(readout.thresholds) if readout else super().decision_function(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _readout(self) -> LabelReadout | None:
        check_is_fitted(self)
        return self.model_.readout if isinstance(self.model_.readout, LabelReadout) else None

    def _log_odds(self, x: Any) -> ndarray:
        assert self._readout
        return self._scores(x) * self._readout.slopes + self._readout.offsets
