"""Each pass fires where it should, and gives the plain plan's result within its tolerance."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

import archc
from archc.execution.program import Program
from archc.language import NO_SYMMETRY, GridPool, Shape, WindowPool
from archc.plan import compiler, passes
from archc.plan.lowering import lower
from archc.plan.ops import Convolve, Prefix, Quantize
from archc.plan.pools import pool_weights, weights_ahead
from archc.plan.problem import Problem
from archc.plan.steps import route

IMAGES, LABELS = reference.stripes(shape=(17, 14, 2))
PROBLEM = Problem(Shape(17, 14, 2), 3, 120, 24)

CHAIN_CASES = [
    ("fold_whitening", "Km(3,20)-AP2", 1e-4),
    ("fold_convolutions", "Rand(3,200)-C(2,6)-R", 1e-4),
    ("fold_convolutions", "C(4,32)-C_PCA(1,30)-C(1,3)-R", 1e-4),
    ("pool_first", "Km(3,40)-C(3,64)-AP(3,2)-R", 1e-4),
    ("pool_first", "Km(3,40)-C(2,64)-GP3", 1e-4),
    ("pool_first", "Km(3,40)-C_PCA(3,64)-AP(2,5)", 1e-4),
    ("share_filters", "Km(3,8)-C(2,5)-R-AP2 + Km(3,8)-C(2,9)-MP2", 1e-4),
    ("choose_algorithms", "Km(3,160)-C(3,200)-R2-AP2", 1e-4),
    ("sixteen_bit_products", "Km(3,20)-C(3,20)-R2-AP2", 2e-3),
    ("quantize_maps", "Km(5,60)-AP(3,2)-C(2,8)-R2-AP2", 1e-3),
    ("quantize_early_outputs", "Km(5,60)-C(2,8)-AP(3,2)-C(2,8)-R2-AP2(*)", 1e-3),
]


def maps_of(graph, model, fuse):
    program = Program(route(graph.heads[0].chains, fuse), model.weights)
    return [maps.copy() for maps in next(program.run(IMAGES, np.arange(3), {}))[1]]


def fit_with(monkeypatch, names, text, images=IMAGES, labels=LABELS):
    monkeypatch.setattr(compiler, "PASSES", tuple(getattr(passes, name) for name in names))
    return archc.fit(text, images, labels, cache=False)


@pytest.mark.parametrize(("name", "text", "tolerance"), CHAIN_CASES)
def test_chain_passes(name, text, tolerance):
    model, plain = archc.fit(text, IMAGES, LABELS), lower([archc.parse(text)], PROBLEM)
    rewritten = getattr(passes, name)(plain)
    assert rewritten.heads != plain.heads
    for actual, expected in zip(maps_of(rewritten, model, True), maps_of(plain, model, False), strict=True):
        assert reference.error(actual, expected) < tolerance


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("share_scatters", "Km(3,6)-C(2,5)-AP2 + Km(3,6)-C_PCA(2,4)-AP2 + Km(3,6)-C(2,3)-R-AP2", 120),
        ("leading_eigenvectors", "Km(3,12)-AP3-C(2,12)-R", 120),
        ("window_space", "Km(3,60)-AP2-C(2,9)-R", 30),
        ("window_space", "Km(3,60)-AP2-C_EWMW(2,9)-R", 30),
    ],
)
def test_exact_solve_passes(name, text, count, monkeypatch):
    graph = lower([archc.parse(text)], replace(PROBLEM, images=count))
    assert getattr(passes, name)(graph).solves != graph.solves
    plain, rewritten = (fit_with(monkeypatch, names, text, IMAGES[:count], LABELS[:count]) for names in ([], [name]))
    assert reference.error(rewritten.transform(IMAGES), plain.transform(IMAGES)) < 5e-3


def test_a_sampled_scatter_gives_nearly_the_same_filters(monkeypatch):
    data, text = reference.stripes(1500, (17, 14, 2)), "C(3,2)-R2-AP2"
    plain, sampled = (fit_with(monkeypatch, names, text, *data) for names in ([], ["sample_scatters"]))
    exact, rough = (next(iter(model.banks.values())).spectrum for model in (plain, sampled))
    assert 0 < reference.error(rough, exact) < 0.03


def test_samples_grow_with_the_dimension():
    def windows(codes):
        graph = lower([archc.parse(f"Km(5,{codes})-C(3,64)")], Problem(Shape(32, 32, 3), 10, 50_000, 5000))
        return np.prod(passes.sample_scatters(graph).solves[1].sample)

    assert windows(2048) == pytest.approx(4 * windows(512), rel=0.01)


@pytest.mark.parametrize(
    ("size", "side", "channels", "algorithm"),
    [(1, 14, 256, "direct"), (5, 32, 3, "direct"), (3, 14, 256, "winograd"), (9, 40, 128, "fourier")],
)
def test_algorithms_follow_from_shapes(size, side, channels, algorithm):
    graph = lower([archc.parse(f"Rand({size},256)")], Problem(Shape(side, side, channels), 10, 1000, 100))
    assert passes.choose_algorithms(graph).heads[0].chains[0][1].algorithm.name == algorithm


@pytest.mark.parametrize("text", ["Wk(3,64)-AP2", "Rand(3,64)-MP2", "Rand(3,64)-R-AP2", "Wk(3,64)-C(1,4)"])
def test_what_is_not_linear_is_not_folded(text):
    graph = lower([archc.parse(text)], PROBLEM)
    assert passes.pool_first(passes.fold_convolutions(graph)) == graph


def test_a_map_with_two_readers_is_computed_once():
    graph = lower([archc.parse("Rand(3,8)-R-AP2 + Rand(3,8)-R-MP2")], PROBLEM)
    steps = route(graph.heads[0].chains, fuse=True).steps[1:]
    assert list(map(str, steps)) == ["Rand(3,8) → R", "AP2", "MP2"]
    assert isinstance(steps[0].ops[0], Convolve)
    assert steps[0].ops[0].banks == (Prefix(archc.parse("Rand(3,8)").branches[0].layers, NO_SYMMETRY),)


def test_no_bank_is_computed_twice_for_two_readers():
    graph = lower([archc.parse("Km(3,40)-C(3,64)-AP(3,2) + Km(3,40)-C(3,64)-R-AP2")], PROBLEM)
    assert passes.pool_first(graph) == graph
    graph = lower([archc.parse("Km(3,40)-C(3,64)-AP(3,2) + Km(3,40)-C(3,8)-R-AP2")], PROBLEM)
    assert passes.share_filters(graph) == graph


def test_all_depths_cost_little_more_than_the_dearest():
    texts = "Km(5,256)-[C(3,256)-AP(3,2)]*2-C(3,512)-R2-AP2(*)", "Km(5,256)-C(3,512)-R2-AP2"
    whole, dearest = (archc.explain(text, (32, 32, 3), 10, memory="16GB").plan.cost.work for text in texts)
    assert whole < 1.5 * dearest


numbers, kinds = st.integers(1, 5), st.sampled_from(["AP", "GP"])


@given(
    st.builds(WindowPool, kinds, numbers, numbers) | st.builds(GridPool, kinds, numbers), numbers, st.integers(9, 30)
)
def test_pooling_ahead_of_a_filter(layer, size, length):
    random = np.random.default_rng(0)
    signal, taps = random.normal(size=length), random.normal(size=size)
    weights, starts = weights_ahead(layer, size, length)
    expected = pool_weights(layer, length - size + 1) @ np.correlate(signal, taps)
    assert np.allclose(np.correlate(weights @ signal, taps)[starts], expected)


@pytest.mark.parametrize(("images", "quantized"), [(1000, True), (50_000, False)])
def test_cheap_maps_too_large_to_keep_are_not_rounded(images, quantized):
    plan = archc.explain("Km(5,6400)-C(1,1000)-AP(4,2)-C(3,64)-AP2", (32, 32, 3), 10, images=images).plan
    first, second = (solve.chain for solve in plan.graph.solves if solve.supervised)
    assert isinstance(first[-1], Quantize) == quantized
    assert isinstance(second[-1], Quantize)
