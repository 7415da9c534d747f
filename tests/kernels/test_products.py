import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llvmlite import binding, ir

from archc.kernels import simd
from archc.kernels.exponentials import logarithm, power_of_two
from archc.kernels.narrow import add_products, as_vectors, empty_vectors
from archc.kernels.product import as_left, as_right, product, transposed
from archc.kernels.rounding import from_16_bits, to_16_bits
from archc.kernels.rows import add_to_groups, combine
from archc.kernels.scatter import add_scatter, empty_scatter, finish_scatter
from archc.kernels.similarity import Centres, similarities, split_rows

sizes, seeds, types = st.integers(1, 70), st.integers(0, 1000), st.sampled_from([np.int16, np.float32])


def normal(seed, *shape):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def assert_product(actual, a, b, dtype):
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (abs(actual - a.astype(float) @ b) <= (1e-4 if dtype == np.int16 else 1e-6) * lengths).all()


@given(sizes, sizes, sizes, types, seeds, st.integers(-8, 8))
def test_product(rows, depth, columns, dtype, seed, magnitude):
    a, b = normal(seed, rows, depth) * np.float32(10.0**magnitude), normal(seed + 1, depth, columns)
    assert_product(product(a, as_right(b, dtype))[:, :columns], a, b, dtype)
    assert_product(product(a, transposed(as_left(b.T, dtype)))[:, :columns], a, b, dtype)


@pytest.mark.parametrize("depth", [1, 2, 60_000])
def test_parallel_vectors_do_not_overflow(depth):
    a = np.ones((1, depth), np.float32)
    assert product(a, as_right(-a.T, np.int16))[0, 0] == pytest.approx(-depth, rel=1e-2)


def test_triangular_and_zero_columns():
    a, b = normal(0, 9, 67), np.triu(normal(1, 67, 67))
    a[3], b[:, 5] = 0, 0
    right = as_right(b, np.int16)
    assert right.words[0] < right.words[-1]
    assert_product(product(a, right)[:, :67], a, b, np.int16)


@given(sizes, types, seeds)
def test_a_row_does_not_depend_on_the_others(rows, dtype, seed):
    a, right = normal(seed, rows, 37), as_right(normal(seed, 37, 21), dtype)
    assert np.array_equal(product(a, right)[-1], product(a[-1:], right)[0])


@pytest.mark.parametrize("features", ["", "+neon", "+avx512bw"])
def test_other_processors_blocks(features, tmp_path):
    """The portable instructions, and AVX-512's larger block in them, run on any machine."""
    script = f"""
import numpy as np
from numba.core.registry import cpu_target
codegen = type(cpu_target.target_context.codegen())
real, codegen.magic_tuple = codegen.magic_tuple, lambda self: ("", "", "{features}")
from archc.kernels import simd
codegen.magic_tuple = real
from archc.kernels.exponentials import logarithm, power_of_two
from archc.kernels.narrow import add_products, as_vectors, empty_vectors
from archc.kernels.product import as_right, product
a, b = np.random.default_rng(0).normal(size=(2, 45, 45))
assert simd.PANEL == {32 if "512" in features else 16}
assert abs(product(a, as_right(b, np.int16))[:, :45] - a @ b).max() < 0.01
from archc.kernels.kernel_scores import kernel_scores
points, centres = (a / 7).astype("f4"), (b / 7).astype("f2")
scores = kernel_scores(points, centres, 45, 1, np.eye(45, dtype="f4"))
assert abs(scores - np.exp(points @ centres.T - 1)).max() < 1e-5
"""
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert done.returncode == 0


@given(sizes, st.integers(1, 130), types, seeds)
def test_scatter(rows, dimension, dtype, seed):
    first, second, total = normal(seed, rows, dimension), normal(seed, 3, dimension), empty_scatter(dimension)
    add_scatter(first, dtype, total)
    add_scatter(second, dtype, total)
    both = np.vstack([first, second])
    assert_product(finish_scatter(total, dimension, np.float64), both.T, both, dtype)


@given(sizes, st.sampled_from([1, 7, 70, 1537, 3100]), st.integers(1, 40), st.sampled_from([np.uint16, np.float32]))
def test_narrow_products(rows, columns, count, dtype):
    matrix = (abs(normal(0, rows, columns)) * 12_000).astype(dtype)
    right, left = normal(1, columns, count), normal(2, rows, count)
    vectors, weights = as_vectors(right, columns), as_vectors(left, rows + 4)
    dots, sums = empty_vectors(count, rows + 4), empty_vectors(count, columns)
    add_products(matrix, dots=(vectors, dots))
    add_products(matrix, combinations=(weights, sums))
    add_products(np.pad(matrix, ((0, 0), (5, 2)), constant_values=9), (vectors, dots), (weights, sums), first=5)
    assert_product(dots[:count, :rows].T / 2, matrix, right, np.float32)
    assert_product(sums[:count] / 2, left.T, matrix, np.float32)


@given(st.floats(-50, 60, width=32))
def test_exponentials(x):
    assert power_of_two(np.float32(x)) == pytest.approx(2.0**x, rel=5e-7)
    assert logarithm(np.float32(2.0**x)) == pytest.approx(x, rel=2e-7, abs=5e-7)


@given(st.integers(1, 11), sizes, seeds)
def test_combine(count, width, seed):
    weights, source, out = normal(seed, count), normal(seed, 2 * count + 1, width), normal(seed, width)
    combine(weights, source, 1, 2, out)
    assert np.allclose(out, weights @ source[1::2], atol=1e-5)


@given(sizes, sizes, seeds)
def test_group_sums(rows, width, seed):
    values, weights, groups = normal(seed, rows, width), normal(seed, rows), np.arange(rows) % 3
    sums = np.zeros((3, width), np.float32)
    add_to_groups(values, weights, groups, sums)
    assert np.allclose(sums, (np.eye(3)[groups].T * weights) @ values, atol=1e-4)


@given(sizes, st.integers(-25, 30), seeds)
def test_rounding_keeps_fourteen_bits_of_each_image(width, magnitude, seed):
    maps = normal(seed, 3, width) * np.float32([[0], [1], [10.0**magnitude]])
    rounded, back = np.empty((3, width + 1), np.int16), np.empty_like(maps)
    to_16_bits(maps, rounded)
    from_16_bits(rounded, np.arange(3), back)
    assert (abs(back - maps) <= abs(maps).max(1, keepdims=True) * 2.0**-14).all()


@given(st.integers(1, 120), sizes, st.integers(1, 9), st.integers(0, 9), st.floats(0.1, 8), types)
def test_similarities_average_the_gaussian_kernel_over_flips(rows, columns, even, odd, width, dtype):
    a, b = (
        p / np.linalg.norm(p, axis=1, keepdims=True)
        for p in (normal(0, rows, even + odd), normal(1, columns, even + odd))
    )
    flipped = b * np.repeat([1, -1], [even, odd])
    expected = sum(np.exp(-width / 2 * np.square(a[:, None] - view).sum(-1)) for view in (b, flipped)) / 2
    bands = similarities(split_rows(a, even, dtype), rows, Centres.of(b, even, dtype), width)
    actual = np.vstack([values.copy() for _, values in bands])
    assert np.allclose(actual, expected, atol=1e-3 if dtype == np.int16 else 1e-5)


@pytest.mark.parametrize(
    ("machine", "processor", "features", "instruction", "count"),
    [
        ("aarch64", "apple-m1", ["+neon"], "smlal", 4),
        ("x86_64", "nehalem", [], "pmaddwd", 2),
        ("x86_64", "alderlake", ["+avx2"], "vpdpwssd", 1),
    ],
)
def test_sixteen_bit_products_take_the_processors_own_instructions(
    monkeypatch, machine, processor, features, instruction, count
):
    if simd.LANES != 8:
        pytest.skip("AVX-512's block is in use")
    monkeypatch.setattr(simd, "FEATURES", features)
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(simd.WORDS, [simd.WORDS, simd.WORD, simd.WORDS]), "products")
    builder, (total, left, right) = ir.IRBuilder(function.append_basic_block()), function.args
    builder.ret(simd._add_pair_products(builder, total, simd._spread(builder, left), right))
    target = binding.Target.from_triple(f"{machine}-linux-gnu").create_target_machine(processor)
    assert target.emit_assembly(binding.parse_assembly(str(module))).count(instruction) == count
