"""Runs a plan's stages in order."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc import machine
from archc.classifiers import FittedClassifier
from archc.execution.bank_fitting import BankFit
from archc.execution.checkpoints import Checkpoints
from archc.execution.features import FeatureLayout
from archc.execution.map_tasks import Surveying
from archc.execution.program import Program
from archc.execution.shard import Task, Totals, Workers, add_totals
from archc.execution.threads import blas_threads
from archc.language import Kernel
from archc.plan.compiler import Plan
from archc.plan.graph import Head
from archc.plan.ops import Chain, Prefix
from archc.plan.placement import KernelOf
from archc.plan.stages import FitBanks, FitHead, Stage, Survey, Test
from archc.progress import Progress
from archc.scale import PixelScale
from archc.solvers.balancing import Balancing, correction
from archc.solvers.calibration import accuracies
from archc.solvers.features import Features
from archc.solvers.kernel import KernelFit
from archc.solvers.linear import LinearFit
from archc.weights import Choice, Filters


class FittedHead(NamedTuple):
    head: Head
    choice: Choice
    classifier: FittedClassifier
    frequencies: ndarray  # of the classes, as its probabilities assume them


@dataclass(eq=False)
class Executor:
    """One run of a plan. With `choices` from an earlier run, validation images are training images like the others."""

    plan: Plan
    labelled: Workers
    unlabeled: Workers | None
    class_sizes: ndarray  # of the images that the filters may see
    scale: PixelScale
    seed: int
    threads: int
    banks: dict[Prefix, Filters]  # those that are known; it gains the others
    checkpoints: Checkpoints
    progress: Progress
    seconds_per_work: float
    frequencies: ndarray  # of the classes among all labelled images
    balancing: Balancing | None
    choices: Mapping[Head, Choice] | None = None
    deferred: dict[Head, Choice] = field(default_factory=dict)  # heads that wait for a run on all images
    timings: list[tuple[Stage, float]] = field(default_factory=list)
    _means: dict[Chain, ndarray] = field(default_factory=dict)

    def run(self) -> Iterator[list[FittedHead]]:
        """Yields heads as they are finished, together if they share work."""
        finished: list[FittedHead] = []
        try:
            for index, (stage, threads, cost, _) in enumerate(self.plan.allotments):
                self.labelled.arrange([placement for placement in self.plan.placements if index in placement.stages])
                if isinstance(stage, Test) and not finished:
                    continue
                machine.return_freed_memory()
                self.progress.begin(str(stage), cost.work * self.seconds_per_work / threads)
                if isinstance(stage, Test):
                    self._means.clear()
                    yield finished
                    finished = []
                    continue
                start = time.perf_counter()
                with blas_threads(self.threads):
                    finished += self._run_stage(stage, threads)
                self.timings.append((stage, time.perf_counter() - start))
        finally:
            self.labelled.arrange([])

    def seconds_for(self, head: Head) -> dict[str, float]:
        """The time of each stage that the head needed, whoever else shared it."""
        seconds: dict[str, float] = {}
        for stage, elapsed in self.timings:
            if stage.serves(head):
                seconds[str(stage)] = seconds.get(str(stage), 0) + elapsed
        return seconds

    def _run_stage(self, stage: Stage, threads: int) -> list[FittedHead]:
        program = Program(stage.route, self.banks, self.scale)
        if isinstance(stage, Survey):
            self._survey(stage, program, threads)
        elif isinstance(stage, FitBanks):
            self._fit_banks(stage, program, threads)
        elif isinstance(stage, FitHead):
            return self._fit_head(stage.head, threads)
        return []

    def _survey(self, stage: Survey, program: Program, threads: int) -> None:
        self._means.clear()
        layouts = tuple(FeatureLayout(head, self.plan.problem.shape) for head in stage.heads)
        task = Surveying(program, len(stage.means), layouts, self.choices is not None)
        totals = self.labelled.sum(task, threads, self.progress.update)
        for index, chain in enumerate(stage.means):
            shape = chain[-1].output if chain else self.plan.problem.shape
            means = self._means[chain] = np.empty((len(self.class_sizes), *shape), np.float32)
            for label, size in enumerate(self.class_sizes):
                means[label] = totals.pop((index, label)).reshape(shape) / max(size, 1)

    def _fit_banks(self, stage: FitBanks, program: Program, threads: int) -> None:
        solve = stage.solve

        def total(task: Task) -> Totals:
            totals = self.labelled.sum(task, threads, lambda share: self.progress.update(0.6 * share))
            if self.unlabeled and not solve.supervised:
                add_totals(totals, self.unlabeled.sum(task, threads, _ignore))
            return totals

        fit = BankFit(solve, program, self.plan.problem, self.seed, threads, total)
        if solve.supervised:
            filters = fit.supervised(self._means[solve.chain], self.class_sizes, self.choices is not None)
        else:
            filters = [fit.unsupervised()]
        self.banks.update(zip(solve.banks, filters, strict=True))
        self.checkpoints.save(solve, filters)

    def _fit_head(self, head: Head, threads: int) -> list[FittedHead]:
        def total(task: Task) -> Totals:
            return self.labelled.sum(task, threads, _ignore)

        storage = next(((p.kept, p.spills) for p in self.plan.placements if p.subject == KernelOf(head)), (0, False))
        features = Features(head, self.plan.problem, self.seed, threads, total, self.progress.update, storage)
        fit = KernelFit(features) if isinstance(head.architecture.classifier, Kernel) else LinearFit(features)
        choice = fit.choose() if self.choices is None else self.choices[head]
        if self.choices is None and self.plan.runs_twice and head.filters_see_labels:
            self.deferred[head] = choice
            return []
        fitted = FittedHead(head, choice, fit.finish(choice), self.frequencies)
        return [_balanced(fitted, fit, self.balancing) if self.balancing else fitted]


def _balanced(fitted: FittedHead, fit: KernelFit | LinearFit, balancing: Balancing) -> FittedHead:
    """Filters that have seen an image's label flatter its score, so behind those only validation images count."""
    head, choice, classifier, frequencies = fitted
    parts = [fit.scores_without(mask, choice) for mask in balancing.masks(head.filters_see_labels)]
    if not parts:
        return fitted
    numbers, scores = map(np.concatenate, zip(*parts, strict=True))
    labels, held_out = balancing.labels[numbers], balancing.held_out[numbers]
    if len(np.unique(labels)) < 2:
        return fitted
    corrected = correction(scores, labels, frequencies)
    if held_out.any():
        plain, balanced = accuracies(corrected(scores[held_out]), labels[held_out])
        choice = choice._replace(validation_accuracy=plain, validation_balanced_accuracy=balanced)
    classifier = replace(classifier, weights=classifier.weights * corrected.slopes, bias=corrected(classifier.bias))
    return FittedHead(head, choice, classifier, corrected.frequencies)


def _ignore(_: float) -> None:
    pass
