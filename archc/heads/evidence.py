"""Takes a classifier's preference for one class apart: by feature, and for a kernel by training image."""

import numpy as np
from numpy import ndarray
from scipy import special

from archc.heads.classifiers import FittedClassifier, KernelClassifier


class Evidence:
    """The preference is the class's score less the others', of which each counts as far as it is a rival.

    Numbers and labels have no `rivals`, so theirs is the score itself.
    """

    def __init__(self, classifier: FittedClassifier, rivals: bool = True) -> None:
        self._classifier, self._rivals = classifier, rivals
        if isinstance(classifier, KernelClassifier):
            self.mean, self._centres = classifier.embedding.mean, classifier.centres.astype(np.float32)
        else:
            self.mean = classifier.mean

    def slopes(self, features: ndarray, classes: ndarray) -> ndarray:
        """N × features. Times `features − mean`, they add up to the preference less that at the mean."""
        classifier, votes = self._classifier, self._votes(features, classes)
        if not isinstance(classifier, KernelClassifier):
            return votes
        embedding, width = classifier.embedding, classifier.width
        blocks, (dots, lengths) = embedding.even + embedding.odd, self._dots(features)
        # Secants of exp(γ(t − 1)), from a product of 0 to each centre's own.
        secants = votes * width * np.exp(width * (dots.clip(0) - 1)) * special.exprel(-width * np.abs(dots))
        same, mirrored = secants.astype(np.float32) / 2
        even, odd = np.split(self._centres, [embedding.even_axes], 1)
        pulls = np.hstack([(same + mirrored) @ even, (same - mirrored) @ odd]) / lengths
        parts = np.split(pulls, np.cumsum([axes.shape[1] for axes in blocks])[:-1], 1)
        return np.hstack([part @ axes.T for part, axes in zip(parts, blocks, strict=True)])

    def of_centres(self, features: ndarray, classes: ndarray) -> tuple[ndarray, ndarray]:
        """N × centres: how alike each is, and its vote. Their products add up to the preference, but for the bias."""
        assert isinstance(self._classifier, KernelClassifier)
        likeness = np.exp(self._classifier.width * (self._dots(features)[0] - 1)).mean(0)
        return likeness, self._votes(features, classes)

    def _votes(self, features: ndarray, classes: ndarray) -> ndarray:
        if not self._rivals:
            return self._classifier.weights.T[classes]
        scores = self._classifier.scores(features, 32)
        own = np.arange(scores.shape[1]) == classes[:, None]
        return (own - special.softmax(np.where(own, -np.inf, scores), 1)).astype(
            np.float32
        ) @ self._classifier.weights.T

    def _dots(self, features: ndarray) -> tuple[ndarray, ndarray]:
        """The unit points' products with the centres and with their mirror images, and the points' own lengths."""
        assert isinstance(self._classifier, KernelClassifier)
        embedding, split = self._classifier.embedding, self._classifier.embedding.even_axes
        parts = np.split(features - self.mean, embedding.starts[1:], 1)
        points = np.hstack([part @ axes for part, axes in zip(parts, embedding.even + embedding.odd, strict=True)])
        lengths = np.linalg.norm(points, axis=1, keepdims=True) + np.float32(1e-10)
        even, odd = (points[:, side] @ self._centres[:, side].T / lengths for side in (np.s_[:split], np.s_[split:]))
        return np.stack([even + odd, even - odd]), lengths
