"""Trades a little accuracy for a small, quick model."""

from contextlib import closing
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from numpy import ndarray

from archc.errors import SettingsError
from archc.heads.blurring import blurred
from archc.heads.classifiers import KernelClassifier
from archc.heads.shrinking import Shrinking
from archc.model.applying import classifier_of, predict_together
from archc.model.file import file_size
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.result import Result
from archc.results.shrinkage import Measures, Shrinkage
from archc.runtimes.local import LocalRuntime
from archc.support.arguments import public
from archc.support.progress import progress_for
from archc.support.threads import blas_threads
from archc.support.units import format_bytes, parse_bytes, round_up
from archc.workflows.evaluate import data_options_of, evaluate
from archc.workflows.inputs import FOR_FITS_ONLY, DataOptions, Inputs, refuse
from archc.workflows.presets import Recipe, Request

_BYTES_OF_NAMES = 1000  # that the file's index may gain
_SECONDS = 30  # a first guess, which the pace corrects
_TIMED_IMAGES = 64
_LEAST_FOR_A_NETWORK = 60_000_000  # bytes: the presets' take up to 53 MB


@public(DataOptions, without=(*FOR_FITS_ONLY, "target_names"))
def shrink(
    model: Model, max_size: str | float, data: Any = None, labels: Any = None, *, progress: bool = False, **options: Any
) -> Shrinkage:
    """What `archc shrink` does. The small model is the result's `model`, and the given one stays as it is.

    `max_size` is like "10MB", or bytes. `data`, its `labels` and the `options` are as for `evaluate`: they measure
    the trade, and choose nothing.
    """
    start, dataset = perf_counter(), None
    model.require("shrinking")
    if data is None:
        refuse([name for name, value in options.items() if value], options, "goes with data to score on")
    else:
        inputs = Inputs.of(data, labels, options | data_options_of(model, options.get("task")))
        dataset = inputs.loaded(LocalRuntime(model.settings.threads), progress, preprocessing=model.file_preprocessing)
    small, answers = _shrunk(model, parse_bytes(max_size), progress)
    agreement, count = (float(np.mean(answers[0] == answers[1])), len(answers[0])) if answers else (1.0, 0)
    shrinkage = Shrinkage(small, _sizes_of(model), _sizes_of(small), agreement, "training", count, 0)
    if dataset:
        large = evaluate(model, dataset)
        scored = replace(evaluate(small, dataset), repeats=large.repeats)
        if large.leading is not large:  # only the large model remembers the images of the fit
            large, scored = large.without_repeats, scored.without_repeats
        shrinkage = _compared(shrinkage, model, large, scored)
    return replace(shrinkage, seconds=perf_counter() - start)


def suited(recipe: Recipe, max_size: str | float | None, inputs: Inputs) -> Recipe:
    """A preset goes without a pretrained network that the size has no room for."""
    if max_size is None:
        return recipe
    if (task := inputs.sizes(0).task) != "classes":
        raise SettingsError(f"a size limit needs the task classes, but this data's is {task}")
    is_tight = parse_bytes(max_size) < _LEAST_FOR_A_NETWORK
    return recipe._replace(pretrained=False) if is_tight and isinstance(recipe, Request) else recipe


def within(result: Result, max_size: str | float | None, progress: bool) -> Result:
    """Its model is shrunk if it is larger. Test images then score the small one; left-out images cannot."""
    model, large = result.model, result.evaluation
    if max_size is None or model is None or file_size(model) <= parse_bytes(max_size):
        return result
    shrinkage = shrink(model, max_size, progress=progress)
    result = replace(result, model=shrinkage.model).with_stage("shrinking", shrinkage.seconds)
    if large is None or large.scored_on != "test":
        return replace(result, shrinkage=shrinkage)
    runtime = LocalRuntime(model.settings.threads)
    small = replace(large, predictions=predict_together([shrinkage.model], large.split.images, runtime)[0])
    return replace(result.scored(small), shrinkage=_compared(shrinkage, model, large, small))


def _compared(shrinkage: Shrinkage, model: Model, large: Evaluation, small: Evaluation) -> Shrinkage:
    return replace(
        shrinkage,
        before=_scored(shrinkage.before, model, large),
        after=_scored(shrinkage.after, shrinkage.model, small),
        agreement=float(np.mean(large.predictions.labels == small.predictions.labels)),
        scored_on=large.scored_on,
        scored_images=len(large.split),
    )


def _shrunk(model: Model, limit: int, shown: bool) -> tuple[Model, list[ndarray]]:
    """With both models' answers on some training images, unless the classifier stays as it is."""
    large, familiarity = classifier_of(model), model.familiarity
    if is_shrunk := isinstance(large, KernelClassifier) and large.is_shrunk:
        bare = model
    else:
        bare = replace(model, sources=None, seen=None, familiarity=familiarity and blurred(familiarity), stages={})
    size = file_size(bare)
    if not isinstance(large, KernelClassifier) or is_shrunk:
        _check_reachable(model, limit, size, "; shrink the full model instead" if is_shrunk else "")
        return bare, []
    shrinking, arrays = Shrinking(large), large.store()
    fixed = size + _BYTES_OF_NAMES - sum(array.nbytes for name, array in arrays.items() if name not in ("mean", "bias"))
    _check_reachable(model, limit, fixed + shrinking.least_bytes)
    with closing(progress_for(shown)) as progress, blas_threads(1):
        progress.expect(_SECONDS)
        progress.begin("shrinking", _SECONDS)
        small, scores = shrinking.to(limit - fixed, model.settings.seed, model.settings.cores, progress.update)
    unscored = model.choice._replace(validation_accuracy=None, validation_loss=None, validation_balanced_accuracy=None)
    answers = [model.readout.predictions(each).answers for each in scores]
    return replace(bare, classifier=small, choice=unscored), answers


def _check_reachable(model: Model, limit: int, least: int, advice: str = "") -> None:
    if limit < least:
        network = sum(array.nbytes for array in model.backbones.store().values())
        if network and not advice:
            advice = f"; its pretrained network takes {format_bytes(network)}, so fit with --no-pretrained for less"
        least = round_up(least, 10 ** (len(str(least)) - 3))
        raise SettingsError(
            f"this model cannot be shrunk to {format_bytes(limit)}: the least is {format_bytes(least)}{advice}"
        )


def _sizes_of(model: Model) -> Measures:
    kernel = model.classifier
    return Measures(file_size(model), *(kernel.centres.shape if isinstance(kernel, KernelClassifier) else (0, 0)))


def _scored(sizes: Measures, model: Model, evaluation: Evaluation) -> Measures:
    images, start = evaluation.split.images[:_TIMED_IMAGES], perf_counter()
    model.predict(images)
    seconds, truth = (perf_counter() - start) / len(images), evaluation.split.labels.astype(str)
    right = evaluation.predictions.labels.astype(str) == truth
    recalls = {each.label: float(right[truth == each.label].mean()) for each in model.thresholds if each.label in truth}
    return Measures(*sizes[:3], evaluation.accuracy, evaluation.balanced_accuracy, recalls, seconds)
