"""A head's last steps: the fit on all images, the balancing of classes, and scores from fits that left some out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.heads.classifiers import FittedClassifier, KernelClassifier
from archc.heads.features import Choice
from archc.heads.kernel import KernelFit
from archc.heads.linear import LinearFit
from archc.plan.graph import Head
from archc.plan.problem import Problem
from archc.plan.sizes import candidate_centres
from archc.solvers.balancing import Balancing, correction
from archc.solvers.calibration import accuracies


class FittedHead(NamedTuple):
    head: Head
    choice: Choice
    classifier: FittedClassifier | None = None
    frequencies: ndarray | None = None  # of the classes, as its probabilities assume them


@dataclass(eq=False)
class OuterFolds:
    """Images that the head is fitted and tuned without, in turn, on the same features. The fit adds their scores."""

    masks: list[ndarray]  # by number
    scored: list[tuple[ndarray, ndarray]] = field(default_factory=list)  # numbers, and their scores

    @staticmethod
    def serve(head: Head, problem: Problem) -> bool:
        """Whether the features are blind to the labels, and all images are among a kernel's points."""
        centres = head.centres(problem.images)
        return not head.filters_see_labels and 0 < candidate_centres(problem.images, centres) == problem.images


def finished_head(
    head: Head, fit: KernelFit | LinearFit, choice: Choice, labels: ndarray, balancing: Balancing | None
) -> FittedHead:
    fitted = FittedHead(
        head.weighted(choice.block_weights), choice, fit.finish(choice), np.bincount(labels) / len(labels)
    )
    return _balanced(fitted, fit, balancing) if balancing else fitted


def score_folds(folds: OuterFolds, fit: KernelFit, finish: Callable[[KernelFit, Choice], FittedHead]) -> None:
    for mask in folds.masks:
        rest, points = fit.without(mask)
        _, choice, classifier, _ = finish(rest, rest.choose())
        assert isinstance(classifier, KernelClassifier)
        folds.scored.append((points.numbers, rest.scores_of(classifier, rest.weighed(points.vectors, choice))))


def _balanced(fitted: FittedHead, fit: KernelFit | LinearFit, balancing: Balancing) -> FittedHead:
    """Filters that have seen an image's label flatter its score, so behind those only validation images count."""
    head, choice, classifier, frequencies = fitted
    assert classifier and frequencies is not None
    parts = [fit.scores_without(mask, choice) for mask in balancing.masks(head.filters_see_labels)]
    if not any(len(numbers) for numbers, _ in parts):
        return fitted
    numbers, scores = map(np.concatenate, zip(*parts, strict=True))
    labels, held_out = balancing.labels[numbers], balancing.held_out[numbers]
    if len(np.unique(labels)) < 2:
        return fitted
    corrected = correction(scores, labels, frequencies)
    if held_out.any():
        plain, balanced = accuracies(corrected(scores[held_out]), labels[held_out])
        choice = choice._replace(validation_accuracy=plain, validation_balanced_accuracy=balanced)
    classifier = replace(classifier, weights=classifier.weights * corrected.slopes, bias=corrected(classifier.bias))
    return FittedHead(head, choice, classifier, corrected.frequencies)
