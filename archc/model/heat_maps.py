"""Where in an image the evidence for a class lies.

The classifier's evidence is taken apart by feature, and each feature's is shared out over the cells that it pools.
That takes one run of the network. Where most of it has no place, as a class token's has not, parts of the image are
covered in turn.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray
from scipy import ndimage

from archc.execution.cell_shares import before_pooling, cell_shares
from archc.execution.feature_layout import FeatureLayout
from archc.execution.program import Program
from archc.heads.evidence import Evidence
from archc.model.model import Model
from archc.plan.compiler import applying_graph
from archc.plan.footprints import Footprints
from archc.plan.graph import Head
from archc.plan.mirror import feature_pairs
from archc.plan.steps import route
from archc.support.threads import in_order
from archc.support.units import spans

_GRID_SIDE = 96  # of a square with as many cells as a heat map has at most
_BLUR = 1 / 28  # of that side
_LEAST_PLACED = 0.2  # of the evidence
_COVERS = 5  # along each side


def heat_maps(model: Model, images: ndarray, labels: Any) -> ndarray:
    """N×h×w, over each whole image of the model's size. Above 0 speaks for the image's label, in log-odds."""
    return features_and_heat_maps(model, images, labels)[1]


def features_and_heat_maps(model: Model, images: ndarray, labels: Any) -> tuple[ndarray, ndarray]:
    assert model.classifier is not None
    names = model.classes.astype(str).tolist()
    classes, mapper = (
        np.array([names.index(str(label)) for label in labels]),
        _Mapper(model, Evidence(model.classifier)),
    )
    threads = min(model.settings.cores, len(images))
    blocks = (np.arange(len(images))[part] for part in spans(len(images), -(-len(images) // threads)))
    found = (
        each for block in in_order(lambda rows: [*mapper.run(images, rows, classes)], blocks, threads) for each in block
    )
    features, maps = map(np.array, zip(*found, strict=True))
    sigma = _BLUR * math.sqrt(math.prod(mapper.grid))
    return features, ndimage.gaussian_filter(maps, (0, sigma, sigma)).astype(np.float32)


class _Mapper:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        head, (height, width, _) = model.head, model.input_shape
        shrink = min(1, _GRID_SIDE / math.sqrt(height * width))
        self.grid = math.ceil(height * shrink), math.ceil(width * shrink)
        self._model, self._evidence, self._head, self._layout = model, evidence, head, FeatureLayout(head)
        unpooled = replace(
            head, outputs=tuple(replace(o, chains=tuple(map(before_pooling, o.chains))) for o in head.outputs)
        )
        self._program = Program(route(applying_graph([head, unpooled], True, 32).chains, fuse=True), model.weights)
        self._footprints = [Footprints.of(chain, self.grid) for chain in unpooled.chains]
        self._usual = [summed / terms for summed, terms in _by_chain(head, evidence.mean)]

    def run(self, images: ndarray, rows: ndarray, classes: ndarray) -> Iterator[tuple[ndarray, ndarray]]:
        """Each image's features and heat map."""
        chains = self._head.chains
        for part, maps in self._program.run(images, rows, {}):
            ends, cells = maps[: len(chains)], maps[len(chains) :]
            features = self._layout.assemble(iter(ends))
            for n, (row, slopes) in enumerate(
                zip(rows[part], self._evidence.slopes(features, classes[rows[part]]), strict=True)
            ):
                shares = [
                    cell_shares(chain, cells[c][n], ends[c][n], self._usual[c], own)
                    for c, (chain, (own, _)) in enumerate(zip(chains, _by_chain(self._head, slopes), strict=True))
                ]
                placed = [c for c, own in enumerate(shares) if own.size > 1]
                if sum(np.abs(shares[c]).sum() for c in placed) > _LEAST_PLACED * sum(np.abs(s).sum() for s in shares):
                    yield features[n], np.sum([self._footprints[c].spread(shares[c]) for c in placed], 0)
                else:
                    yield features[n], self._by_covering(images[row], features[n], slopes)

    def _by_covering(self, image: ndarray, features: ndarray, slopes: ndarray) -> ndarray:
        """The evidence that is lost under each of some overlapping patches of the image's mean colour."""
        covered = np.tile(image, (_COVERS**2, 1, 1, 1))
        for picture, (i, j) in zip(covered, np.ndindex(_COVERS, _COVERS), strict=True):
            picture[np.ix_(_covers(image.shape[0])[i], _covers(image.shape[1])[j])] = image.mean((0, 1))
        losses = (features - self._model.extractor(32).features(covered, 1)) @ slopes
        down, across = (covers / covers.sum(0) / len(covers.T) for covers in map(_covers, self.grid))
        return down.T @ losses.reshape(_COVERS, _COVERS) @ across * _COVERS**2 / 4


def _covers(length: int) -> ndarray:
    """Patches × places: masks, each of which overlaps the next by half."""
    return np.abs((np.arange(length) + 0.5) * (_COVERS + 1) / length - np.arange(1, _COVERS + 1)[:, None]) <= 1


def _by_chain(head: Head, row: ndarray) -> Iterator[tuple[ndarray, int]]:
    """`FeatureLayout` transposed: a map for each chain, and how many values of those maps make one feature."""
    even, odd = np.split(row, 2) if head.has_odd_part else (row, np.zeros_like(row))
    ends = np.cumsum(head.widths)[:-1]
    for output, kept, negated in zip(head.outputs, np.split(even, ends), np.split(odd, ends), strict=True):
        views, halves = len(output.chains), [kept + negated, kept - negated]
        if output.pairs_up:
            whole = np.empty(output.shape.size, row.dtype)
            whole[np.array(feature_pairs(output.layers, head.chains[0][0].input, output.shape))] = halves
            yield from [(whole.reshape(output.shape), 2 * views)] * views
        else:
            yield from ((halves[2 * view // views].reshape(output.shape), views) for view in range(views))
