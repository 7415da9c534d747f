"""From architectures and a training set to models: compile, then execute."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from archc import machine
from archc.data import Images
from archc.execution.checkpoints import Checkpoints
from archc.execution.executor import Executor
from archc.execution.map_tasks import Brightness
from archc.execution.shard import Shard, Workers, collected
from archc.execution.shifting import Shifting
from archc.language import Architecture
from archc.model import Model
from archc.plan.compiler import build_graph
from archc.plan.graph import Graph, Head
from archc.plan.ops import Prefix
from archc.progress import Progress
from archc.scale import PixelScale
from archc.settings import Settings
from archc.sites import Crew
from archc.training import TrainingSet
from archc.weights import Choice, Filters

_PIXELS_FOR_SCALE = 4_000_000
_FEWEST_IMAGES_FOR_SCALE = 200


def fit_together(
    architectures: Sequence[Architecture],
    training: TrainingSet,
    settings: Settings,
    progress: Progress,
    test: Images | None = None,
) -> Iterator[list[Model]]:
    """Yield models as they are finished. Scoring `test` is left room for, but not done.

    All that are fitted on the same images, which is all with the same Shift, share one graph.
    """
    for copies in dict.fromkeys(architecture.shifts for architecture in architectures):
        alike = [architecture for architecture in architectures if architecture.shifts == copies]
        yield from _fit_in_one_graph(alike, training.with_copies(copies), settings, progress, test)


def _fit_in_one_graph(
    architectures: Sequence[Architecture],
    training: TrainingSet,
    settings: Settings,
    progress: Progress,
    test: Images | None,
) -> Iterator[list[Model]]:
    crew = training.crew(settings, test)
    problem, resources = crew.problem, crew.resources
    graph = build_graph(architectures, problem, settings.optimize)
    crew.plan(graph)  # refuses what cannot fit before any work is done
    labelled, unlabeled = _workers(crew, training, settings.seed)
    scale = _pixel_scale(labelled, training, settings.seed, resources.threads)
    context = (training.digest, settings.seed, crew.division) if settings.cache else None
    seen = np.unique(training.fingerprints["content"])
    shares = np.bincount(training.labels) / len(training.labels)
    seconds_per_work = 1 / machine.core_flops()

    def executor(graph: Graph, banks: dict[Prefix, Filters], choices: Mapping[Head, Choice] | None) -> Executor:
        checkpoints = Checkpoints(graph, context, with_held_out=choices is not None)
        if resumed := {prefix: filters for prefix, filters in checkpoints.load().items() if prefix not in banks}:
            progress.note(f"from the cache: {', '.join(str(prefix.bank) for prefix in resumed)}")
        banks = banks | resumed
        plan = crew.plan(graph, banks)
        sizes = np.bincount(training.labels[~training.held_out | (choices is not None)], minlength=problem.classes)
        return Executor(
            plan, labelled, unlabeled, sizes, scale, settings.seed, resources.threads,
            banks, checkpoints, progress, seconds_per_work, shares, training.balancing(settings.seed), choices,
        )  # fmt: skip

    def models(run: Executor) -> Iterator[list[Model]]:
        for finished in run.run():
            yield [
                Model(
                    head.architecture, problem.shape, training.classes, scale, {p: run.banks[p] for p in head.banks},
                    classifier, choice, settings, frequencies, seen, stages=run.seconds_for(head),
                )
                for head, choice, classifier, frequencies in finished
            ]  # fmt: skip

    try:
        first = executor(graph, {}, None)
        progress.expect(first.plan.seconds(seconds_per_work))
        yield from models(first)
        if first.deferred:
            label_free = {p: first.banks[p] for solve in graph.solves if not solve.sees_labels for p in solve.banks}
            second = executor(replace(graph, heads=tuple(first.deferred)), label_free, first.deferred)
            second.timings += first.timings
            yield from models(second)
    finally:
        crew.dismiss()
        progress.close()


def _workers(crew: Crew, training: TrainingSet, seed: int) -> tuple[Workers, Workers | None]:
    shifting = Shifting(training.copies, seed)
    labelled = crew.workers_for(Shard(training.images, training.labels, training.held_out, training.numbers, shifting))
    if training.unlabeled is None:
        return labelled, None
    count = len(training.unlabeled)
    no_labels, none_held_out = np.zeros(count, np.intp), np.zeros(count, bool)
    numbers = training.numbers.max() + 1 + np.arange(count)
    return labelled, crew.workers_for(Shard(training.unlabeled, no_labels, none_held_out, numbers))


def _pixel_scale(workers: Workers, training: TrainingSet, seed: int, threads: int) -> PixelScale:
    images = max(_PIXELS_FOR_SCALE // math.prod(training.images.shape[1:]), _FEWEST_IMAGES_FOR_SCALE)
    totals = workers.sum(Brightness(seed, images / len(training.labels)), threads, lambda _: None)
    means, variances, extremes = (collected(totals, name) for name in ("means", "variances", "extremes"))
    least, most = float(extremes.min()), float(extremes.max())
    return PixelScale.of(means.mean(0), variances.mean(0) + means.var(0), least, most, training.images.dtype)
