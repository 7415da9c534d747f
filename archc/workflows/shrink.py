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
from archc.model.applying import classifier_of
from archc.model.file import file_size
from archc.model.model import Model
from archc.results.evaluation import Evaluation
from archc.results.shrinkage import Measures, Shrinkage
from archc.runtimes.local import LocalRuntime
from archc.support.arguments import public
from archc.support.progress import progress_for
from archc.support.threads import blas_threads
from archc.support.units import format_bytes, parse_bytes, round_up
from archc.workflows.evaluate import data_options_of, evaluate
from archc.workflows.inputs import FOR_FITS_ONLY, DataOptions, Inputs, refuse

_BYTES_OF_NAMES = 1000  # that the file's index may gain
_SECONDS = 30  # a first guess, which the pace corrects
_TIMED_IMAGES = 64


@public(DataOptions, without=(*FOR_FITS_ONLY, "target_names", "task"))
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
        inputs = Inputs.of(data, labels, options | data_options_of(model))
        dataset = inputs.loaded(LocalRuntime(model.settings.threads), progress, preprocessing=model.file_preprocessing)
    small, answers = _shrunk(model, parse_bytes(max_size), progress)
    sizes, scored_on = [_sizes_of(each) for each in (model, small)], "training"
    if dataset:
        # Both are judged without the images of the fit, which only the large model remembers.
        large = evaluate(model, dataset)
        new = np.ones(len(large.split), bool) if large.leading is large else ~large.repeats
        both = [large.leading, evaluate(small, dataset).take(new)]
        sizes = [_scored(*each) for each in zip(sizes, (model, small), both, strict=True)]
        answers, scored_on = [each.predictions.labels for each in both], large.scored_on
    agreement = float(np.mean(answers[0] == answers[1])) if answers else 1.0
    return Shrinkage(small, *sizes, agreement, scored_on, len(answers[0]) if answers else 0, perf_counter() - start)


def _shrunk(model: Model, limit: int, shown: bool) -> tuple[Model, list[ndarray]]:
    """With both models' answers on some training images, unless the classifier stays as it is."""
    large, familiarity = classifier_of(model), model.familiarity
    if is_shrunk := isinstance(large, KernelClassifier) and large.embedding.steps is not None:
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
