"""Runs a plan's stages in order."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.data.scale import PixelScale
from archc.execution.feature_layout import FeatureLayout
from archc.execution.map_tasks import MeansAndFeatures
from archc.execution.program import Program
from archc.execution.shard import Shard, Shards, Task, Totals, add_totals
from archc.fitting.anomaly_fitting import fit_anomalies
from archc.fitting.bank_fitting import BankFit
from archc.fitting.checkpoints import Checkpoints
from archc.fitting.context import FitContext
from archc.fitting.curve_fitting import learning_curve
from archc.fitting.familiarity_fitting import fit_familiarity
from archc.fitting.head_fitting import FittedHead, Scoring, finished_head, outer_fold
from archc.fitting.training_set import TrainingSet
from archc.heads import head_kind
from archc.heads.features import Choice, Features
from archc.heads.kernel import KernelFit
from archc.layers.kind import Weights
from archc.plan.compiler import Plan
from archc.plan.graph import Head
from archc.plan.ops import Chain, Prefix
from archc.plan.placement import KernelOf
from archc.plan.stages import FitBanks, FitHead, FullPass, Stage, Test
from archc.support import machine
from archc.support.threads import blas_threads


class HeldImages(NamedTuple):
    """A training set, where the runtime holds it."""

    training: TrainingSet
    whole: Shard  # with Shift's copies
    labelled: Shards
    unlabeled: Shards | None


@dataclass(eq=False, kw_only=True)
class Executor:
    """One run of a plan. With `choices` from an earlier run, validation images are training images like the others."""

    plan: Plan
    images: HeldImages
    context: FitContext
    scale: PixelScale
    banks: dict[Prefix, Any]  # those that are known; it gains the others
    checkpoints: Checkpoints
    scoring: Scoring
    choices: Mapping[Head, Choice] | None = None
    deferred: dict[Head, Choice] = field(default_factory=dict)  # heads that wait for a run on all images
    timings: list[tuple[Stage, float]] = field(default_factory=list)
    _means: dict[Chain, ndarray] = field(default_factory=dict)

    def run(self) -> Iterator[list[FittedHead]]:
        """Yields heads as they are finished, together if they share work."""
        finished: list[FittedHead] = []
        try:
            for index, (stage, threads, cost, _) in enumerate(self.plan.allotments):
                self.images.labelled.arrange(
                    [placement for placement in self.plan.placements if index in placement.stages]
                )
                if isinstance(stage, Test) and not self.plan.problem.has_targets:
                    finished = [FittedHead(head, Choice(0, 1)) for head in stage.heads]
                if isinstance(stage, Test) and not finished:
                    continue
                machine.return_freed_memory()
                self.context.progress.begin(str(stage), cost.work / machine.core_flops() / threads)
                if isinstance(stage, Test):
                    self._means.clear()
                    yield finished
                    finished = []
                    continue
                start = time.perf_counter()
                with blas_threads(self.context.budget.client.threads):
                    finished += self._run_stage(stage, threads)
                self.timings.append((stage, time.perf_counter() - start))
        finally:
            self.images.labelled.arrange([])

    def seconds_for(self, head: Head) -> dict[str, float]:
        """The time of each stage that the head needed, whoever else shared it."""
        whole = next(own for own in self.plan.graph.heads if own.architecture == head.architecture)
        seconds: dict[str, float] = {}
        for stage, elapsed in self.timings:
            if stage.serves(whole):
                seconds[str(stage)] = seconds.get(str(stage), 0) + elapsed
        return seconds

    def _run_stage(self, stage: Stage, threads: int) -> list[FittedHead]:
        program = Program(stage.route, Weights(self.scale, self.banks, self.context.backbones))
        if isinstance(stage, FullPass):
            self._full_pass(stage, program, threads)
        elif isinstance(stage, FitBanks):
            self._fit_banks(stage, program, threads)
        elif isinstance(stage, FitHead):
            if stage.head.keeps_cells:
                return [self._fit_anomalies(stage.head, program, threads)]
            return self._fit_head(stage.head, threads)
        return []

    def _full_pass(self, stage: FullPass, program: Program, threads: int) -> None:
        self._means.clear()
        layouts = tuple(FeatureLayout(head) for head in stage.heads)
        block = stage.route.block
        task = MeansAndFeatures(program, len(stage.means), layouts, self.choices is not None, block)
        totals = self.images.labelled.sum(task, threads, self.context.progress.update)
        for index, chain in enumerate(stage.means):
            shape = chain[-1].output
            means = self._means[chain] = np.empty((len(self._class_sizes), *shape), np.float32)
            for label, size in enumerate(self._class_sizes):
                means[label] = totals.pop((index, label)).reshape(shape) / max(size, 1)

    def _fit_banks(self, stage: FitBanks, program: Program, threads: int) -> None:
        solve = stage.solve

        part = 1 if stage.route.is_dear else 0.6  # of the stage, that is the pass over the images

        def total(task: Task) -> Totals:
            totals = self.images.labelled.sum(task, threads, lambda share: self.context.progress.update(part * share))
            if self.images.unlabeled and not solve.supervised:
                add_totals(totals, self.images.unlabeled.sum(task, threads, _ignore))
            return totals

        fit = BankFit(solve, program, self.plan.problem, self.context.settings.seed, threads, total)
        if solve.supervised:
            filters = fit.supervised(self._means[solve.chain], self._class_sizes, self.choices is not None)
        else:
            filters = [fit.unsupervised()]
        self.banks.update(zip(solve.banks, filters, strict=True))
        self.checkpoints.save(solve, self.banks)

    def _fit_anomalies(self, head: Head, program: Program, threads: int) -> FittedHead:
        def total(task: Task, before: float, after: float) -> Totals:
            report = self.context.progress.update
            return self.images.labelled.sum(task, threads, lambda share: report(before + share * (after - before)))

        fitted = fit_anomalies(head, program, self.images.training, self.context.settings.seed, total)
        self.scoring.left_out = fitted.left_out
        return fitted

    def _fit_head(self, head: Head, threads: int) -> list[FittedHead]:
        training, seed = self.images.training, self.context.settings.seed
        storage = next(((p.kept, p.spills) for p in self.plan.placements if p.subject == KernelOf(head)), (0, False))
        features = Features(
            head=head, targets=training.targets_by_number, groups=training.groups_by_number,
            weights=training.weights_by_number, problem=self.plan.problem, seed=seed, threads=threads,
            sum=lambda task: self.images.labelled.sum(task, threads, _ignore),
            report=self.context.progress.update, kernel_storage=storage,
        )  # fmt: skip
        fit, scoring = head_kind(head).fit(features), self.scoring
        decider = training.decider(self.images.whole, seed, head.filters_see_labels)
        if isinstance(fit, KernelFit):
            scoring.folds += [outer_fold(fit, mask, decider) for mask in scoring.outer]
        choice = fit.choose() if self.choices is None else self.choices[head]
        scores = scoring.out_of_fold and self.choices is None  # in a second run, the filters have seen every label
        if self.choices is None and self.plan.runs_twice and head.filters_see_labels:
            self.deferred[head] = choice
            if scores:
                scoring.left_out = finished_head(head, fit, choice, decider, scores).left_out
            return []
        fitted = finished_head(head, fit, choice, decider, scores)
        if scores:
            scoring.left_out = fitted.left_out
        if scores and fitted.left_out and isinstance(fit, KernelFit) and not head.filters_see_labels:
            complete = len(fit.centres) == self.plan.problem.images
            scoring.curve = learning_curve(fit, choice, decider, fitted.left_out) if complete else None
        return [fitted._replace(familiarity=fit_familiarity(features, choice, training, scoring))]

    @cached_property
    def _class_sizes(self) -> ndarray:
        """Of the images that the filters may see."""
        seen = ~self.images.whole.held_out | (self.choices is not None)
        return np.bincount(self.images.whole.labels[seen], minlength=self.plan.problem.classes)


def _ignore(_: float) -> None:
    pass
