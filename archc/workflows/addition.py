"""Makes centres of new images, as the fit of a model would have."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from archc.data import Dataset, Images, Split, subset
from archc.data.grouping import grouped
from archc.data.images import concatenate
from archc.data.splits import merged_groups
from archc.data.stored_paths import stored_paths
from archc.execution.shifting import Shifting
from archc.heads.familiarity import References, textures_of
from archc.heads.sources import Sources
from archc.model.model import Model
from archc.runtimes.protocol import Report, Runtime


class Addition(NamedTuple):
    """The images come first, and then their shifted copies."""

    centres: ndarray
    sources: Sources  # whose labels are indices into `names`
    names: ndarray  # each image's label, as text
    references: References
    scores: ndarray  # of the images, by the model as it was


def addition_of(
    model: Model, dataset: Dataset, splits: list[Split], held: set[tuple[int, str]], runtime: Runtime, report: Report
) -> Addition | None:
    """Of the images whose hash and label are not `held` already, if there are any."""
    parts = grouped(splits, runtime.scan, model.settings.cores)
    hashes = np.concatenate([part.fingerprints["content"] for part in parts])
    names = np.concatenate([part.labels.astype(str) for part in parts])
    new = np.flatnonzero([pair not in held for pair in zip(hashes.tolist(), names.tolist(), strict=True)])
    if not (count := len(new)):
        return None
    whole, groups = concatenate([part.images for part in parts]), np.concatenate([part.groups for part in parts])
    rows, paths = np.tile(new, 1 + model.architecture.shifts), stored_paths(dataset, *splits)
    numbers = np.arange(len(rows))
    images = Shifting(range(count, len(rows)), model.settings.seed).applied(subset(whole, rows), numbers)
    features = np.concatenate(runtime.apply(partial(_described, model), images, report))
    classifier = model.kernel_with_sources()[0]
    centres, sketches = np.split(features, [classifier.centres.shape[1]], 1)
    sources = Sources(
        numbers % count, merged_groups(groups[rows]), hashes[rows], numbers >= count, np.ones(len(rows), bool),
        tuple(paths[row] for row in rows), np.ones(len(rows), np.float32), True,
    )  # fmt: skip
    textures = np.concatenate(runtime.scan(textures_of, subset(whole, new)))
    references = References(sketches[:count], textures, sources.groups[:count], hashes[new], sources.weights[:count])
    return Addition(centres, sources, names[new], references, classifier.scores_of_points(centres[:count], 16))


def _described(model: Model, images: Images, threads: int, report: Report) -> ndarray:
    """Each image's centre, and then its sketch."""
    embedding, familiarity = model.kernel_with_sources()[0].embedding, model.familiarity

    def describe(features: ndarray) -> ndarray:
        sketches = [familiarity.sketcher(features)] if familiarity else []
        return np.hstack([embedding(features, 16), *sketches]).astype(np.float16)

    blocks, done = [], 0
    for (block,) in model.extractor(16).each_block(images, [describe], threads):
        blocks.append(block)
        if report:
            report((done := done + len(block)) / len(images))
    return np.concatenate(blocks)
