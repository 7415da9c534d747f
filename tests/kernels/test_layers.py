"""Each kernel that makes a map, against the layers' definitions."""

from dataclasses import replace

import numpy as np
import reference
from hypothesis import assume, given
from hypothesis import strategies as st

from archc.data.scale import PixelScale
from archc.execution.program import Program
from archc.language import (
    NO_SYMMETRY,
    Architecture,
    Branch,
    Conv,
    Grey,
    GridPool,
    Km,
    Power,
    Rand,
    Rectify,
    Shape,
    ShapeError,
    WindowPool,
    Wk,
    shapes,
)
from archc.layers.kind import Weights
from archc.plan.graph import Graph
from archc.plan.lowering import lower_head
from archc.plan.ops import Algorithm, Prefix, Product
from archc.plan.passes import fold_whitening
from archc.plan.steps import route
from archc.solvers.filters import Filters

kinds, small = st.sampled_from(["AP", "MP", "L2P", "GP"]), st.integers(1, 4)
rectifiers = st.builds(Rectify, st.integers(1, 2), st.sampled_from([0, 0.25]))
pools = st.builds(WindowPool, kinds, small, small) | st.builds(GridPool, kinds, small)
powers = st.builds(Power, st.sampled_from([0.5, 0.8, 2]))
tails = st.tuples(*(st.none() | layers for layers in (rectifiers, pools, powers))).map(lambda t: tuple(filter(None, t)))
maps = st.tuples(st.integers(1, 3), st.integers(4, 17), st.integers(4, 17), st.sampled_from([1, 3, 8, 19])).map(
    lambda shape: np.random.default_rng(shape).normal(size=shape).astype(np.float32)
)


def random_filters(layer, shape):
    random, dimension = np.random.default_rng(0), layer.window_values(shape[2])
    columns = dimension if isinstance(layer, Km) else layer.filters
    weights = random.normal(size=(layer.size, layer.size, shape[2], columns)) / np.sqrt(dimension)
    sides = (shape[0] - layer.size + 1, shape[1] - layer.size + 1) if isinstance(layer, Conv) else (1, 1)
    centroids = random.normal(size=(layer.filters, dimension)) if isinstance(layer, Km) else None
    return Filters(weights, random.normal(size=(*sides, columns)), 0.3 * isinstance(layer, Km | Wk), centroids)


def relative_error(layers, images, fuse=True, rewrite=lambda graph: graph, **product):
    architecture = Architecture((Branch(layers),))
    try:
        shapes(architecture, images.shape[1:])
    except ShapeError:
        assume(False)
    banks = {Prefix(layers[:1], NO_SYMMETRY): random_filters(layers[0], images.shape[1:])} if product else {}
    (chain,) = rewrite(Graph((), (lower_head(architecture, Shape(*images.shape[1:])),))).chains
    chain = tuple(replace(op, **product) if isinstance(op, Product) else op for op in chain)
    ((_, (actual,)),) = Program(route([chain], fuse), Weights(PixelScale(1, 1, "float32"), banks)).run(
        images, np.arange(len(images)), {}
    )
    return reference.error(actual, reference.run(layers, images, banks))


@given(tails.filter(len), maps, st.booleans())
def test_rectify_pool_and_power(layers, images, fuse):
    assert relative_error(layers, images, fuse) < 1e-5


@given(tails, tails, maps, st.booleans())
def test_grey(before, after, images, fuse):
    assert relative_error((*before, Grey(), *after), images, fuse) < 1e-4


@given(
    st.sampled_from([Rand, Conv, Wk, Km]),
    small,
    st.integers(2, 40),
    tails,
    maps,
    st.sampled_from([16, 32]),
    st.booleans(),
)
def test_direct(kind, size, filters, tail, images, bits, fold):
    rewrite = fold_whitening if fold else lambda graph: graph
    error = relative_error((kind(size, filters), *tail), images, rewrite=rewrite, bits=bits)
    assert error < (1e-4 if bits == 32 else 5e-3)


@given(
    st.sampled_from([*(Algorithm("winograd", t) for t in (4, 6, 8)), *(Algorithm("fourier", t) for t in (5, 8, 11))]),
    st.integers(2, 5),
    st.integers(1, 36),
    tails,
    maps,
    st.sampled_from([16, 32]),
)
def test_winograd_and_fourier(algorithm, size, filters, tail, images, bits):
    assume(size < algorithm.tile)
    error = relative_error((Conv(size, filters), *tail), images, algorithm=algorithm, bits=bits)
    assert error < (1e-4 if bits == 32 else 2e-2)
