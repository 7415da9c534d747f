"""Picks the images that a model compares new ones with, and sets the limit on those that were left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from archc.data import stratified_sample
from archc.execution.feature_tasks import FeatureTask
from archc.execution.shard import Shard, Totals, collected
from archc.fitting.head_fitting import Scoring
from archc.fitting.training_set import TrainingSet
from archc.heads.familiarity import MOST_REFERENCES, SKETCH_SIZE, Familiarity, References, Sketcher, textures_of
from archc.heads.features import Choice, Features

_USUAL_REFERENCES = 600
_REFERENCES_OF_A_RARE_CLASS = 12
_MOST_ADDED = 200  # that an update takes beyond their share, so that the very images that it is taught become familiar


@dataclass(frozen=True, eq=False)
class Describe(FeatureTask):
    """Collects a function of some features, and the texture, of the images with these numbers."""

    numbers: ndarray
    columns: ndarray
    function: Callable[[ndarray], ndarray]

    @property
    def block(self) -> int:
        return 64

    def rows(self, shard: Shard) -> ndarray:
        return np.flatnonzero(np.isin(shard.numbers, self.numbers))

    def __call__(self, shard: Shard, rows: ndarray) -> Totals:
        values = self.function(shard.stores[self.head].read(rows).take(self.columns, 1))
        return shard.to_collect(rows, values=values, textures=textures_of(shard.images[rows]))


def fit_familiarity(features: Features, choice: Choice, training: TrainingSet, scoring: Scoring) -> Familiarity:
    """Also gives `scoring` the training images' novelty and sketches, if it asks for them."""
    head, order = features.head, np.argsort(training.numbers)
    # Each block counts as much as it does for the classifier. What a mirror negates is left out.
    weights = np.repeat(np.divide(choice.block_weights or 1, head.blocks), head.blocks)
    columns, (mean, factor) = np.flatnonzero(weights), features.standardisation
    signs = np.random.default_rng(features.seed).choice([-1, 1], len(columns))
    factors = (signs * factor[columns] * np.sqrt(weights[columns])).astype(np.float32)
    places = np.arange(len(columns)) % SKETCH_SIZE
    sketcher = Sketcher(factors, np.bincount(places, factors * mean[columns]).astype(np.float32))

    numbers, counts = _sample(training.targets.values[order], _USUAL_REFERENCES, features.seed)
    totals = features.sum(Describe(head, numbers, columns, sketcher))
    sketches, rows = collected(totals, "values"), order[numbers]
    gain = np.float32(1 / max(np.sqrt(np.square(sketches).sum(1).mean()), 1e-3))
    references = References(
        (gain * sketches).astype(np.float16), collected(totals, "textures"), training.groups[rows],
        training.fingerprints["content"][rows], counts,
    )  # fmt: skip
    familiarity, own = Familiarity.of(Sketcher(gain * factors, gain * sketcher.centre), references)
    if scoring.out_of_fold:
        totals = features.sum(Describe(head, np.arange(len(order)), columns, familiarity.novelty))
        scoring.novelty = familiarity.with_textures(collected(totals, "values"), collected(totals, "textures"))
        scoring.novelty[numbers] = own
    if scoring.sketching:
        totals = features.sum(Describe(head, np.arange(len(order)), columns, familiarity.sketcher))
        scoring.sketches = collected(totals, "values").astype(np.float16)
    return familiarity


def updated_familiarity(
    old: Familiarity, kept: ndarray, added: References | None, labels: ndarray, seed: int
) -> Familiarity | None:
    """With only the images of the `kept` hashes, and with others, which have these labels. None if none remains."""
    parts = [old.references.take(np.isin(old.references.hashes, kept))]
    if added:
        share = len(labels) / (len(labels) + old.references.counts.sum())
        rows, counts = _sample(labels, max(round(share * MOST_REFERENCES), _MOST_ADDED), seed)
        parts.append(added.take(rows)._replace(groups=added.groups[rows] + MOST_REFERENCES, counts=counts))
    references = References(*map(np.concatenate, zip(*parts, strict=True)))
    if not len(references.counts):
        return None
    if (excess := len(references.counts) - MOST_REFERENCES) > 0:
        dropped = np.random.default_rng(seed).choice(len(parts[0].counts), excess, replace=False)
        references.counts[: len(parts[0].counts)] *= len(parts[0].counts) / max(len(parts[0].counts) - excess, 1)
        references = references.take(np.delete(np.arange(len(references.counts)), dropped))
    return Familiarity.of(old.sketcher, references)[0]


def _sample(labels: ndarray, count: int, seed: int) -> tuple[ndarray, ndarray]:
    """Sorted rows, with rare classes among them, and how many each stands for."""
    if len(np.unique(labels)) > count:
        labels = np.zeros_like(labels)
    rows = stratified_sample(labels, count, seed, _REFERENCES_OF_A_RARE_CLASS)
    return rows, (np.bincount(labels)[labels[rows]] / np.bincount(labels[rows])[labels[rows]]).astype(np.float32)
