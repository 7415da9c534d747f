"""Scores from float16 centres, against their definition."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from archc.kernels.kernel_scores import kernel_scores
from archc.solvers.windows import unit_rows
from archc.support.threads import sparing


@settings(max_examples=40)
@given(st.integers(1, 11), st.integers(1, 220), st.integers(1, 40), st.integers(0, 20), st.integers(1, 4))
@example(5, 13_000, 9, 3, 2)
def test_scores_are_the_kernels_whatever_the_batch_and_the_threads(count, centres, even, odd, outputs):
    random = np.random.default_rng([count, centres])
    points, centres = (unit_rows(random.standard_normal((n, even + odd), "f4")) for n in (count, centres))
    centres, weights = centres.astype("f2"), random.standard_normal((outputs, len(centres)), "f4")
    kept, negated = (points[:, part] @ centres[:, part].T.astype(float) for part in (np.s_[:even], np.s_[even:]))
    expected = np.exp(2 * (kept - 1)) * np.cosh(2 * negated) @ weights.T
    scores = kernel_scores(points, centres, even, 2, weights)
    assert np.allclose(scores, expected, atol=1e-4)
    with sparing(3):
        singles = [kernel_scores(point[None], centres, even, 2, weights) for point in points]
    assert np.array_equal(np.vstack(singles), scores)
