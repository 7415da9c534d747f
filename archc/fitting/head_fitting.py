"""A head's last steps: the fit on all images, its decisions, and scores from fits that left some out."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.fitting.deciding import Decider, LeftOut
from archc.heads.classifiers import FittedClassifier
from archc.heads.detector import Detector
from archc.heads.familiarity import Familiarity
from archc.heads.features import Choice
from archc.heads.kernel import KernelFit
from archc.heads.learning_curve import CurvePoint, ScorePoint
from archc.heads.linear import LinearFit
from archc.heads.readout import Readout
from archc.plan.graph import Head
from archc.plan.problem import Problem
from archc.plan.sizes import candidate_centres


class FittedHead(NamedTuple):
    head: Head
    choice: Choice
    classifier: FittedClassifier | Detector | None = None
    readout: Readout | None = None
    frequencies: ndarray | None = None  # of the classes, as its probabilities assume them
    centres: ndarray | None = None  # their numbers
    left_out: LeftOut | None = None  # as the classifier would score them
    familiarity: Familiarity | None = None


@dataclass(eq=False)
class Scoring:
    """Asks a fit of one head for scores of its own images, on the features that it has anyway. The fit adds them."""

    outer: list[ndarray] = field(default_factory=list)  # masks by number: the head is also tuned without each in turn
    out_of_fold: bool = False
    sketching: bool = False
    folds: list[tuple[LeftOut, Readout]] = field(default_factory=list)  # for each of `outer`
    left_out: LeftOut | None = None
    novelty: ndarray | None = None  # by number, as a fit without the image finds it
    sketches: ndarray | None = None  # of the features, by number
    curve: list[CurvePoint | ScorePoint] | None = None

    @staticmethod
    def serves_outer_folds(head: Head, problem: Problem) -> bool:
        """Whether the features are blind to the labels, and all images are among a kernel's points."""
        centres = head.centres(problem.images)
        return not head.filters_see_labels and 0 < candidate_centres(problem.images, centres) == problem.images


def finished_head(
    head: Head, fit: KernelFit | LinearFit, choice: Choice, decider: Decider, scores: bool = False
) -> FittedHead:
    """With left-out scores if its decisions need them, or if `scores` are asked for."""
    classifier = fit.finish(choice)
    raw = _left_out(fit, choice, decider, scores)
    corrected, readout, frequencies = decider.decision(raw)
    left_out = raw._replace(scores=corrected(raw.scores))
    if (held_out := decider.held_out[left_out.numbers]).any():
        choice = decider.rejudged(choice, left_out.take(held_out), readout)
    return FittedHead(
        head.weighted(choice.block_weights), choice,
        replace(classifier, weights=classifier.weights * corrected.slopes, bias=corrected(classifier.bias)),
        readout, frequencies, fit.centres if isinstance(fit, KernelFit) else None,
        left_out if len(left_out.numbers) else None,
    )  # fmt: skip


def outer_fold(fit: KernelFit, mask: ndarray, decider: Decider) -> tuple[LeftOut, Readout]:
    """The images under the mask choose nothing. Where that is exact, each is scored with only its group left out."""
    rest = fit.part(~mask)
    choice = rest.choose()
    if fit.is_direct:
        whole = fit.part(np.ones_like(mask))
        whole.finish(choice)
        others, scored = _left_out(whole, choice, decider), LeftOut(*whole.scores_without([mask], choice))
        others = others.take(~mask[others.numbers])
    else:
        scored = LeftOut(*rest.scores_of_others(fit, mask, choice))
        others = _left_out(rest, choice, decider)
    corrected, readout, _ = decider.decision(others)
    return scored._replace(scores=corrected(scored.scores)), readout


def _left_out(fit: KernelFit | LinearFit, choice: Choice, decider: Decider, anyway: bool = False) -> LeftOut:
    if (anyway or decider.needs_scores) and decider.masks:
        return LeftOut(*fit.scores_without(decider.masks, choice))
    return LeftOut(np.empty(0, np.intp), np.empty((0, decider.targets.outputs), np.float32))
