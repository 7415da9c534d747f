"""The one way from architectures and a training set to models: compile, then execute."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data import Images, subset
from archc.data.images import chunks
from archc.data.scale import PixelScale
from archc.execution.map_tasks import Brightness
from archc.execution.shard import Shard, collected
from archc.fitting.checkpoints import Checkpoints
from archc.fitting.context import FitContext
from archc.fitting.deciding import LeftOut
from archc.fitting.executor import Executor, HeldImages
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet
from archc.heads.readout import ClassReadout
from archc.heads.sources import Sources
from archc.language import Architecture
from archc.layers.kind import Banks, Weights
from archc.model.model import Model
from archc.plan.compiler import Plan, build_graph
from archc.plan.graph import Graph, Head
from archc.plan.ops import backbone_depths
from archc.support import machine

_PIXELS_FOR_SCALE = 4_000_000
_FEWEST_IMAGES_FOR_SCALE = 200


def fit_together(
    architectures: Sequence[Architecture],
    training: TrainingSet,
    context: FitContext,
    test: Images | None = None,
    frozen: Weights | None = None,
    scoring: Scoring | None = None,
) -> Iterator[list[Model]]:
    """Yield models as they are finished. Scoring `test` is left room for, but not done. `frozen` banks are kept.

    All that are fitted on the same images, which is all with the same Shift, share one graph.
    """
    scoring = scoring or Scoring()
    for copies in dict.fromkeys(architecture.shifts for architecture in architectures):
        alike = [architecture for architecture in architectures if architecture.shifts == copies]
        problem = replace(training.problem(test), outer_folds=len(scoring.outer))
        graph = build_graph(alike, problem.with_copies(copies), context.settings.optimize)
        with closing(context.progress):
            yield from _fit_graph(graph, training, copies, context, frozen, scoring)


def _fit_graph(
    graph: Graph,
    training: TrainingSet,
    copies: int,
    context: FitContext,
    frozen: Weights | None,
    scoring: Scoring,
) -> Iterator[list[Model]]:
    runtime, settings, progress, budget, backbones = context
    key = None
    if settings.cache and not frozen:  # threads and workers change the rounding
        key = training.digest(runtime.scan), copies, settings.seed, budget.client.threads, budget.workers

    def resumed(graph: Graph, known: Banks, with_held_out: bool) -> dict[str, Any]:
        checkpoints = Checkpoints(graph, key, with_held_out)
        if found := {prefix: fitted for prefix, fitted in checkpoints.load().items() if prefix not in known}:
            progress.note(f"from the cache: {', '.join(str(prefix.bank) for prefix in found)}")
        return {"plan": context.plan(graph, banks := {**known, **found}), "banks": banks, "checkpoints": checkpoints}

    start = resumed(graph, frozen.banks if frozen else {}, False)  # refuses what cannot fit before any work is done
    backbones = frozen.backbones if frozen else backbones
    backbones.load(backbone_depths(op for chain in graph.chains for op in chain))
    with _held(training, copies, context, start["plan"]) as images:
        scale = frozen.scale if frozen else _pixel_scale(images, settings.seed, budget.client.threads)
        first = Executor(
            **start, images=images, context=context._replace(backbones=backbones), scale=scale, scoring=scoring
        )
        progress.expect(first.plan.seconds(1 / machine.core_flops()))
        yield from _models(first)
        if first.deferred:
            kept = {p: first.banks[p] for solve in graph.solves if frozen or not solve.sees_labels for p in solve.banks}
            again = resumed(replace(graph, heads=tuple(first.deferred)), kept, True)
            yield from _models(replace(first, **again, choices=first.deferred))


def _models(run: Executor) -> Iterator[list[Model]]:
    training = run.images.training
    common: dict[str, Any] = {
        "preprocessing": training.preprocessing,
        "scale": run.scale,
        "settings": run.context.settings,
        "aims": training.aims,
    }
    hashes = training.fingerprints["content"][np.argsort(training.numbers)]

    def seen(head: Head, left_out: LeftOut | None) -> ndarray:
        """A head for anomalies reads only so many images, and its size must not grow with the others."""
        return np.unique(hashes[left_out.numbers] if head.keeps_cells and left_out else hashes)

    def sources(head: Head, centres: ndarray) -> Sources:
        unseen = (training.held_out & (run.choices is None)) | (not head.filters_see_labels)
        return training.sources(centres, unseen, len(centres) == run.plan.problem.images)

    for finished in run.run():
        yield [
            Model(
                **common, architecture=head.architecture, banks={prefix: run.banks[prefix] for prefix in head.banks},
                backbones=run.context.backbones.only(head.backbones),
                classifier=classifier, readout=readout or ClassReadout(training.targets.classes[:0]),
                class_frequencies=frequencies, seen=seen(head, left_out), choice=choice, stages=run.seconds_for(head),
                familiarity=familiarity,
                sources=None if centres is None or training.targets.task != "classes" else sources(head, centres),
            )
            for head, choice, classifier, readout, frequencies, centres, left_out, familiarity in finished
        ]  # fmt: skip


@contextmanager
def _held(training: TrainingSet, copies: int, context: FitContext, plan: Plan) -> Iterator[HeldImages]:
    whole = training.shard(copies, context.settings.seed)
    if not context.budget.workers and len(chunks(whole.images)) == 1:  # more are best read as they lie
        whole = _by_number(whole)
    with ExitStack() as stack:
        labelled, unlabeled = stack.enter_context(context.runtime.distributed(whole, plan)), None
        if training.unlabeled is not None:
            rows = np.arange(len(training.unlabeled))
            others = Shard(training.unlabeled, np.zeros_like(rows), rows < 0, whole.numbers.max() + 1 + rows)
            unlabeled = stack.enter_context(context.runtime.distributed(others, plan))
        yield HeldImages(training, whole, labelled, unlabeled)


def _by_number(shard: Shard) -> Shard:
    """So that the order in which the images came does not even change the rounding."""
    rows = np.argsort(shard.numbers)
    return Shard(
        subset(shard.images, rows), shard.labels[rows], shard.held_out[rows], shard.numbers[rows], shard.shifting
    )


def _pixel_scale(held: HeldImages, seed: int, threads: int) -> PixelScale:
    images = held.whole.images
    count = max(_PIXELS_FOR_SCALE // math.prod(images.shape[1:]), _FEWEST_IMAGES_FOR_SCALE)
    totals = held.labelled.sum(Brightness(seed, count / len(images)), threads, lambda _: None)
    means, variances, extremes = (collected(totals, name) for name in ("means", "variances", "extremes"))
    least, most = float(extremes.min()), float(extremes.max())
    scale = PixelScale.of(means.mean(0), variances.mean(0) + means.var(0), least, most, images.dtype)
    files = held.training.preprocessing
    if files.white and not files.white_is_assumed:
        return scale._replace(white=files.white)
    if files.measured and most > least:  # degrees from 290 to 310 would be a flat picture
        return scale._replace(black=least, white=most)
    return scale._replace(black=min(least, 0), white=max(most, 0)) if scale.peak else scale
