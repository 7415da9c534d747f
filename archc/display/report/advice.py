"""What to do next, the most pressing first."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from archc.display.report.curves import curve_scores
from archc.display.tasks import WORDS
from archc.results.result import Result
from archc.results.scored import Scored
from archc.support.markup import tag
from archc.support.units import counted

MOST_WEAK = 3  # classes, targets, labels or kinds of defect that are named
LEAST_SKILL = 0.2  # of the way from guessing to no mistake
_MANY_UNFAMILIAR = 0.05
_LEAST_GAIN = 0.005  # for each doubling of the images
_STEADY_CURVE = 1000  # images, below which chance alone can flatten R² or the average precision of rare labels


def next_steps(
    evaluation: Scored[Any],
    result: Result | None,
    doubts: Iterable[Markup],
    faults: Iterable[Markup],
    choices: Iterable[Markup] = (),
) -> Markup:
    """The task's own steps, among those that hold for all. `doubts` make the score mean less than it seems to."""
    steps = *_seen(evaluation), *doubts, *_unfamiliar(evaluation), *faults, *_repeats(evaluation, result)
    return tag("ol", steps, _more_labels(result), choices)


def step(headline: str, *reasons: str) -> Markup:
    return tag("li", tag("b", headline), " ", reasons)


def weakest_step(one: str, many: str, remarks: Sequence[tuple[str, str]]) -> Markup:
    """From names, the weakest first, and what is to be said of each."""
    lines = [tag("li", tag("b", name), ": ", remark) for name, remark in remarks[:MOST_WEAK]]
    return step(f"Look at the weakest {many if len(lines) > 1 else one}.", tag("ul", lines))


def _seen(evaluation: Scored[Any]) -> Iterator[Markup]:
    if evaluation.repeats is not None and evaluation.repeats.all():
        yield step("Score it on other images.", "All of these were in the fit, so the score says nothing of new ones.")


def _unfamiliar(evaluation: Scored[Any]) -> Iterator[Markup]:
    images = len(evaluation.split)
    if (unfamiliar := evaluation.unfamiliar_images or 0) > max(_MANY_UNFAMILIAR * images, 2):
        unlike = f"{unfamiliar:,} of the {images:,} scored images are unlike those of the fit."
        yield step("Find out what has changed.", unlike, " If new images will be like them, fit on some of those too.")


def _repeats(evaluation: Scored[Any], result: Result | None) -> Iterator[Markup]:
    if evaluation.repeats is not None and 0 < (count := int(evaluation.repeats.sum())) < len(evaluation.repeats):
        measure, found = WORDS[evaluation.task].measure, f"{count:,} of them repeat an image of the fit."
        if evaluation.score is not None and evaluation.score_without_repeats is not None:
            scores = map(measure.brief, (evaluation.score, evaluation.score_without_repeats))
            found += " The {} is {} with them and {} without.".format(measure.title, *scores)
        yield step("Take the repeats out of the scored images.", found)
    if result and (shots := result.repeat_shots) and shots["images"]:
        found = f"{shots['images']:,} training images are shots of {counted(shots['groups'], 'picture')}."
        yield step(
            "Keep repeat shots together.", found, " They were kept on one side of every split; do so in your own."
        )


def _more_labels(result: Result | None) -> Iterator[Markup]:
    if not result or len(result.learning_curve or ()) < 2:
        return
    (images, curves), measure = curve_scores(result), WORDS[result.task].ranked_by(result)[0]
    images, scores = images[-3:], curves[measure.title][-3:]
    gain = np.polyfit(np.log2(images), scores, 1)[0]
    change = f"{measure.title} went from {measure.brief(scores[0])} to {measure.brief(scores[-1])}"
    went = f"From {images[0]:,.0f} to {images[-1]:,.0f} images, the {change}"
    if gain >= _LEAST_GAIN and scores[-1] < 1 - _LEAST_GAIN:
        each = f"{100 * gain:.1f} points" if measure.is_a_share else f"{gain:.3f}"
        yield step("More labels should still help.", went, f": {each} for each doubling.")
    elif result.task == "classes" or images[-1] >= _STEADY_CURVE:
        yield step("More labels of the same kind will help little.", went, ".")
