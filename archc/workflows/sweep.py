"""Many architectures on one data set, compiled into one graph."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from archc.data import Split, read_mask
from archc.data.fingerprints import fingerprints_of
from archc.errors import BudgetError, SettingsError
from archc.fitting.training_set import digest_of
from archc.heads.aims import ClassWeight
from archc.language import Architecture, Candidate, ShapeError, expand
from archc.language.limits import MAX_CANDIDATES
from archc.results.result import Ranking, Result
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support import cache
from archc.support.arguments import public
from archc.support.settings import Settings
from archc.workflows.anomaly_strings import for_task
from archc.workflows.experiment import training_samples
from archc.workflows.inputs import DataOptions, Inputs
from archc.workflows.presets import file_side
from archc.workflows.trial import Trial

MOST_SEEDS = 100


@public(Settings, DataOptions)
def sweep(
    patterns: str | Architecture | Iterable[str | Architecture | Candidate],
    data: Any,
    labels: Any = None,
    *,
    seeds: int = 1,
    train_limit: int | None = None,
    fold: int | None = None,
    class_weight: ClassWeight = "auto",
    false_alarm_rate: float | None = None,
    progress: bool = False,
    cluster: Any = None,
    **options: Any,
) -> Ranking:
    """Fit every candidate of the patterns, with `seeds` seeds each, and rank them by their validation score.

    That is the accuracy, balanced where the classes are; for numbers R², and for labels the mean average precision.
    For anomalies it is the AUROC on the defects of data that has no test split; other rows stay in their order.
    A candidate that cannot be fitted comes last, with its `error`. The other options are as for `experiment`.
    """
    if not 1 <= seeds <= MOST_SEEDS:
        raise SettingsError(f"seeds must be from 1 to {MOST_SEEDS}, not {seeds}")
    candidates = candidates_of(patterns)
    sides = (file_side(candidate.architecture) for candidate in candidates if candidate.architecture)
    inputs = Inputs.of(data, labels, options)
    settings = inputs.settings
    aims: dict[str, Any] = {"false_alarm_rate": false_alarm_rate}
    with runtime_for(cluster, settings.threads) as runtime:
        dataset = inputs.loaded(runtime, progress, max(sides, default=0))
        candidates = candidates_of([_for_task(candidate, dataset.task) for candidate in candidates])
        runs = {c.text: [] if c.architecture else [_refusal(c.text, c.error)] for c in candidates}
        architectures = [candidate.architecture for candidate in candidates if candidate.architecture]
        for seed in range(settings.seed, settings.seed + seeds):
            for name, part in training_samples(dataset, train_limit, fold, seed):
                title = ", ".join(filter(None, (name, f"seed {seed}" if seeds > 1 else "")))
                seeded = replace(settings, seed=seed)
                with closing(Trial.of(title, part, class_weight, runtime, seeded, progress, **aims)) as trial:
                    for result in _rows(trial, architectures):
                        runs[result.architecture].append(result)
    rows = (next((run for run in group if run.error), None) or Result.mean_of(group) for group in runs.values())
    rows = (replace(row, task=dataset.task) for row in rows)
    return Ranking(sorted(rows, key=lambda row: (row.error is not None, row.merit is None, -(row.merit or 0))))


def candidates_of(patterns: str | Architecture | Iterable[str | Architecture | Candidate]) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for pattern in [patterns] if isinstance(patterns, str | Architecture) else patterns:
        found.update((c.text, c) for c in ([pattern] if isinstance(pattern, Candidate) else expand(str(pattern))))
        if len(found) > MAX_CANDIDATES:
            raise SettingsError(f"a sweep may have at most {MAX_CANDIDATES:,} candidates")
    return list(found.values())


def _for_task(candidate: Candidate, task: str) -> Candidate:
    try:
        architecture = candidate.architecture and for_task(candidate.architecture, task)
    except ShapeError as error:
        return Candidate(candidate.text, None, error)
    return Candidate(str(architecture), architecture, None) if architecture else candidate


def _rows(trial: Trial, architectures: Sequence[Architecture]) -> Iterator[Result]:
    """Each is checkpointed as it is finished."""
    (runtime, settings, progress, *_), training, dataset = trial.context, trial.training_set(), trial.dataset
    context = settings.cache and (
        training.digest(runtime.scan),
        [_digest(split, runtime) for split in (dataset.test, dataset.defects) if split],
        settings.seed,
        settings.optimize,
        json.dumps(trial.aims.to_dict(), sort_keys=True),
        trial.preprocessing.resize,
    )
    pending: dict[str, tuple[Architecture, float]] = {}
    for architecture in architectures:
        if context and (saved := cache.read(cache.key_of(context, str(architecture)))):
            progress.note(f"from the cache: {architecture}")
            yield Result(str(architecture)).having(**json.loads(str(saved["result"])))
            continue
        try:
            alone = trial.context.plan_alone(architecture, training.problem(trial.dataset.test_images))
            pending[str(architecture)] = architecture, alone.cost.flops / 1e12
        except (ShapeError, BudgetError) as error:
            yield _refusal(str(architecture), error)
    if not pending:
        return
    chosen = [architecture for architecture, _ in pending.values()]
    has_only_good_parts = dataset.task == "anomaly" and not dataset.test
    for result in map(partial(_validated, trial), chosen) if has_only_good_parts else trial.results(chosen, training):
        row = replace(result.without_objects(), tflop=pending[result.architecture][1])
        if context:
            cache.write(cache.key_of(context, row.architecture), {"result": np.array(json.dumps(row.to_dict()))})
        yield row


def _validated(trial: Trial, architecture: Architecture) -> Result:
    """Defects that are not in a test split may choose among anomaly models."""
    result = trial.run_without_test(architecture)
    return result.having(validation_score=result.figure("auroc"))


def _digest(test: Split, runtime: Runtime) -> str:
    prints = np.concatenate(runtime.scan(fingerprints_of, test.images))
    masks = [] if test.masks is None else [mask is not None and _mask_digest(mask) for mask in test.masks]
    return cache.key_of(digest_of(test.images, prints, test.labels, test.groups, test.targets), masks)


def _mask_digest(mask: Any) -> tuple[Any, ...]:
    marks = read_mask(mask)
    return marks.shape, zlib.crc32(np.packbits(marks).tobytes())


def _refusal(text: str, error: Exception | None) -> Result:
    return Result(text, runs=0, error=getattr(error, "cause", str(error)))
