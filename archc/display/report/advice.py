"""What to do next, the most pressing first."""

from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup

from archc.display.scores import interval_text, leading
from archc.heads.learning_curve import CurvePoint
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.result import Result
from archc.support.markup import tag
from archc.support.units import counted

_MOST_WEAK_CLASSES = 3
_WIDE_INTERVAL = 0.15
_LEAST_SKILL = 0.2  # of the way from guessing to no mistake
_MANY_UNFAMILIAR = 0.05
_LEAST_GAIN = 0.005  # for each doubling of the images


def next_steps(model: Model, evaluation: Evaluation, result: Result | None, suspects: Evaluation | None) -> Markup:
    lead = leading(evaluation)
    steps = (
        *_doubts(evaluation, lead),
        *_weakest(lead, model),
        *_suspects(suspects),
        *_repeats(evaluation, result),
        *_more_labels(result),
        *_threshold(lead, model),
    )
    return tag("ol", steps)


def _step(headline: str, *reasons: str) -> Markup:
    return tag("li", tag("b", headline), " ", reasons)


def _doubts(evaluation: Evaluation, lead: Evaluation) -> Iterator[Markup]:
    """Whatever makes the score mean less than it seems to."""
    (low, high), images, chance = lead.interval, len(evaluation.split), lead.balanced_baseline
    if evaluation.repeats is not None and evaluation.repeats.all():
        yield _step("Score it on other images.", "All of these were in the fit, so the score says nothing of new ones.")
    if low <= lead.baseline_accuracy and chance < 1:
        always = f"Always answering {lead.commonest.label} would be right about as often, or more."
        if lead.balanced_accuracy < chance + _LEAST_SKILL * (1 - chance):
            yield _step("Do not use this model yet.", always, " Check the labels, and that the images show the class.")
        else:
            yield _step("Judge it by each class's recall, and not by the accuracy.", always)
    if high - low > _WIDE_INTERVAL:
        yield _step(
            "Score it on more images.", f"These leave the accuracy anywhere from {interval_text((low, high))}%."
        )
    if (unfamiliar := evaluation.unfamiliar_images or 0) > max(_MANY_UNFAMILIAR * images, 2):
        unlike = f"{unfamiliar:,} of the {images:,} scored images are unlike those of the fit."
        yield _step("Find out what has changed.", unlike, " If new images will be like them, fit on some of those too.")


def _weakest(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    missed = [each for each in evaluation.per_class if each.recall is not None and each.recall < 1]
    if not missed:
        yield _step("No class is weak.", "Every scored image was labelled rightly.")
        return
    known, confusions, lines = set(model.classes.astype(str).tolist()), evaluation.confusions.most_common(), []
    for label, images, recall, *_ in sorted(missed, key=lambda each: (each.recall, -each.images))[:_MOST_WEAK_CLASSES]:
        answer, count = next((answer, count) for (truth, answer), count in confusions if truth == label)
        found = f"{recall:.1%} of {counted(images, 'image')} found; {count:,} taken for {answer}"
        lines.append(tag("li", tag("b", label), ": ", found if label in known else "the model has no such class"))
    yield _step(f"Look at the weakest class{'es' * (len(lines) > 1)}.", tag("ul", lines))


def _suspects(suspects: Evaluation | None) -> Iterator[Markup]:
    command = tag("code", "archc audit")
    if suspects is None:
        yield _step("Check the labels.", command, " lists those that are likely wrong.")
    elif count := len(suspects.split):
        rest = "The likeliest are shown below. ", command, " searches more thoroughly, and lists all that it finds."
        yield _step(f"Check {counted(count, 'suspect label')}.", *rest)


def _repeats(evaluation: Evaluation, result: Result | None) -> Iterator[Markup]:
    if evaluation.repeats is not None and 0 < (count := int(evaluation.repeats.sum())) < len(evaluation.repeats):
        scores = f"{evaluation.accuracy:.1%} with them and {evaluation.accuracy_without_repeats:.1%} without"
        found = f"{count:,} of them repeat an image of the fit. The accuracy is {scores}."
        yield _step("Take the repeats out of the scored images.", found)
    if result and (shots := result.repeat_shots) and shots["images"]:
        found = f"{shots['images']:,} training images are shots of {counted(shots['groups'], 'picture')}."
        yield _step(
            "Keep repeat shots together.", found, " They were kept on one side of every split; do so in your own."
        )


def _more_labels(result: Result | None) -> Iterator[Markup]:
    points: Sequence[CurvePoint] = (result and result.learning_curve) or ()
    if len(points) < 2:
        return
    measure = "balanced accuracy" if result and result.class_weight == "balanced" else "accuracy"
    images, plain, balanced = np.array(points[-3:]).T
    scores = plain if measure == "accuracy" else balanced
    gain = np.polyfit(np.log2(images), scores, 1)[0]
    change = f"{measure} went from {scores[0]:.1%} to {scores[-1]:.1%}"
    went = f"From {images[0]:,.0f} to {images[-1]:,.0f} images, the {change}"
    if gain >= _LEAST_GAIN and scores[-1] < 1 - _LEAST_GAIN:
        yield _step("More labels should still help.", went, f": {100 * gain:.1f} points for each doubling.")
    else:
        yield _step("More labels of the same kind will help little.", went, ".")


def _threshold(evaluation: Evaluation, model: Model) -> Iterator[Markup]:
    name = evaluation.positive_class
    recall = next((each.recall for each in evaluation.per_class if each.label == name), None)
    if recall is not None and recall < 0.95 and not model.thresholds:
        option = tag("code", "--recall CLASS=0.95")
        yield _step("If a miss costs more than a false alarm, set a threshold.", "Fit with ", option, ".")
