"""Many architectures on one data set, compiled into one graph."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from archc import cache
from archc.data.fingerprints import fingerprints_of
from archc.data.images import scan
from archc.errors import BudgetError, SettingsError
from archc.experiments import Data, Trial, trials
from archc.language import Architecture, Candidate, ShapeError, expand
from archc.language.limits import MAX_CANDIDATES
from archc.plan.compiler import build_graph
from archc.progress import Progress, progress_for
from archc.results import Result
from archc.settings import Settings
from archc.sites import site_for
from archc.training import digest_of

MOST_SEEDS = 100


def sweep(
    patterns: str | Iterable[str | Candidate],
    data: Data,
    *,
    seeds: int = 1,
    train_limit: int | None = None,
    fold: int | None = None,
    class_weight: str | None = "auto",
    progress: bool = False,
    cluster: Any = None,
    **settings: Any,
) -> list[Result]:
    """Fit every candidate of the patterns, with `seeds` seeds each, and rank them by validation accuracy.

    Where classes are balanced, so is that accuracy.
    A candidate that cannot be fitted comes last, with its `error`. The other options are as for `experiment`.
    """
    if not 1 <= seeds <= MOST_SEEDS:
        raise SettingsError(f"seeds must be from 1 to {MOST_SEEDS}, not {seeds}")
    candidates = candidates_of(patterns)
    runs: dict[str, list[Result]] = {c.text: [] if c.architecture else [_refusal(c.text, c.error)] for c in candidates}
    architectures = [candidate.architecture for candidate in candidates if candidate.architecture]
    options = Settings(**settings)
    with site_for(cluster, options.threads) as site:
        dataset = site.dataset(data, threads=options.threads, memory=options.memory)
        for trial in trials(dataset, options, train_limit, fold, class_weight, seeds):
            for result in _rows(trial, architectures, progress_for(progress)):
                runs[result.architecture].append(result)
    rows = (next((run for run in group if run.error), None) or Result.mean_of(group) for group in runs.values())
    return sorted(rows, key=lambda row: (row.error is not None, -row.merit))


def candidates_of(patterns: str | Iterable[str | Candidate]) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        found.update((c.text, c) for c in ([pattern] if isinstance(pattern, Candidate) else expand(str(pattern))))
        if len(found) > MAX_CANDIDATES:
            raise SettingsError(f"a sweep may have at most {MAX_CANDIDATES:,} candidates")
    return list(found.values())


def _rows(trial: Trial, architectures: Sequence[Architecture], progress: Progress) -> Iterator[Result]:
    """Each is checkpointed as it is finished."""
    training, settings, test = trial.training_set(), trial.settings, trial.dataset.test
    crews = {
        copies: training.with_copies(copies).crew(settings, test.images if test else None)
        for copies in {architecture.shifts for architecture in architectures}
    }
    context = settings.cache and (
        training.digest,
        test and digest_of(test.images, np.concatenate(scan(fingerprints_of, test.images)), test.labels, test.groups),
        settings.seed,
        settings.optimize,
    )
    pending: dict[str, tuple[Architecture, float]] = {}
    for architecture in architectures:
        if context and (saved := cache.read(cache.key_of(context, str(architecture)))):
            progress.note(f"from the cache: {architecture}")
            yield Result(**json.loads(str(saved["result"])))
            continue
        try:
            crew = crews[architecture.shifts]
            alone = crew.plan(build_graph([architecture], crew.problem, settings.optimize))
            pending[str(architecture)] = architecture, alone.cost.flops / 1e12
        except (ShapeError, BudgetError) as error:
            yield _refusal(str(architecture), error)
    if not pending:
        return
    trial.announce(progress)
    for result in trial.results([architecture for architecture, _ in pending.values()], training, progress):
        row = replace(result, tflop=pending[result.architecture][1], model=None, evaluation=None)
        if context:
            cache.write(cache.key_of(context, row.architecture), {"result": np.array(json.dumps(row.to_dict()))})
        yield row


def _refusal(text: str, error: Exception | None) -> Result:
    return Result(text, runs=0, error=getattr(error, "cause", str(error)))
