"""Where in an image the evidence for a class lies.

The classifier's evidence is taken apart by feature, and each feature's is shared out over the cells that it pools.
That takes one run of the network. Where most of it has no place, as a class token's has not, parts of the image are
covered in turn.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray
from scipy import ndimage

from archc.data import Images
from archc.execution.cell_shares import before_pooling, cell_shares
from archc.execution.feature_layout import FeatureLayout
from archc.execution.program import Program
from archc.heads.classifiers import FittedClassifier
from archc.heads.evidence import Evidence
from archc.model.model import Model
from archc.plan.compiler import applying_graph
from archc.plan.footprints import Footprints
from archc.plan.graph import Graph, Head
from archc.plan.mirror import feature_pairs
from archc.plan.steps import route
from archc.support.threads import in_order
from archc.support.units import spans

_GRID_SIDE = 96  # of a square with as many cells as a heat map has at most
_BLUR = 1 / 28  # of that side
_LEAST_PLACED = 0.2  # of the evidence
_COVERS = 5  # along each side


def heat_maps(model: Model, images: Images, labels: Any) -> ndarray:
    """N×h×w, over each whole image of the model's size. Above 0 speaks for the image's label, or raises its number."""
    names = model.target_names
    return features_and_heat_maps(model, images, np.array([names.index(str(label)) for label in labels]))[1]


def features_and_heat_maps(model: Model, images: Images, classes: ndarray | None = None) -> tuple[ndarray, ndarray]:
    """For classes, labels or targets by their numbers, or else for those that the readout picks."""
    mapper = _Mapper(model)
    threads = min(model.settings.cores, len(images))
    blocks = (np.arange(len(images))[part] for part in spans(len(images), -(-len(images) // threads)))
    found = (
        each for block in in_order(lambda rows: [*mapper.run(images, rows, classes)], blocks, threads) for each in block
    )
    features, maps = map(np.array, zip(*found, strict=True))
    sigma = _BLUR * math.sqrt(math.prod(mapper.grid))
    return features, ndimage.gaussian_filter(maps, (0, sigma, sigma)).astype(np.float32)


class _Mapper:
    def __init__(self, model: Model) -> None:
        assert isinstance(model.classifier, FittedClassifier)
        head, (height, width, _) = model.head, model.input_shape
        shrink = min(1, _GRID_SIDE / math.sqrt(height * width))
        self.grid = math.ceil(height * shrink), math.ceil(width * shrink)
        self._model, self._classifier = model, model.classifier
        self._evidence = Evidence(model.classifier, rivals=model.task == "classes")
        self._head, self._layout = head, FeatureLayout(head)
        (unpooled,) = Graph((), (head,)).with_chains(before_pooling).heads
        self._program = Program(route(applying_graph([head, unpooled], True, 32).chains, fuse=True), model.weights)
        self._footprints = [Footprints.of(chain, self.grid) for chain in unpooled.chains]
        self._usual = [summed / terms for summed, terms in _by_chain(head, self._evidence.mean)]

    def run(self, images: Images, rows: ndarray, classes: ndarray | None) -> Iterator[tuple[ndarray, ndarray]]:
        """Each image's features and heat map."""
        model, count = self._model, len(self._footprints)
        for part, maps in self._program.run(images, rows, {}):
            features = self._layout.assemble(iter(maps[:count]))
            answers = model.readout.explained(self._classifier.scores(features, 32))
            slopes = self._evidence.slopes(features, answers if classes is None else classes[rows[part]])
            for n, row in enumerate(rows[part].tolist()):
                heat = self._by_cells([own[n] for own in maps[count:]], [own[n] for own in maps[:count]], slopes[n])
                if heat is None:
                    heat = self._by_covering(images[row : row + 1][0], features[n], slopes[n])
                yield features[n], heat

    def _by_cells(self, cells: list[ndarray], ends: list[ndarray], slopes: ndarray) -> ndarray | None:
        """From each chain's maps before and after its pooling. None if too little of the evidence has a place."""
        own_slopes = (own for own, _ in _by_chain(self._head, slopes))
        shares = list(map(cell_shares, self._head.chains, cells, ends, self._usual, own_slopes))
        amounts, placed = np.array([np.abs(own).sum() for own in shares]), np.array([own.size > 1 for own in shares])
        if amounts[placed].sum() <= _LEAST_PLACED * amounts.sum():
            return None
        return np.sum([self._footprints[c].spread(shares[c]) for c in np.flatnonzero(placed)], 0)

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
