"""What passes between processors must not depend on their vector width."""

import os
import pickle
import subprocess
import sys

import numpy as np

from archc.heads.classifiers import Embedding, KernelClassifier, LinearClassifier
from archc.kernels import simd
from archc.kernels.scatter import add_scatter, empty_scatter, finish_scatter

ELSEWHERE = f"""
import pickle, sys
import numpy as np
from numba.core.registry import cpu_target
codegen = type(cpu_target.target_context.codegen())
real, codegen.magic_tuple = codegen.magic_tuple, lambda self: ("", "", "{"+avx512bw" if simd.LANES == 8 else ""}")
from archc.kernels import simd
codegen.magic_tuple = real
assert simd.LANES != {simd.LANES}
from archc.kernels.scatter import add_scatter, empty_scatter
classifiers, features = pickle.load(sys.stdin.buffer)
scatter = empty_scatter(features.shape[1])
add_scatter(features, np.float32, scatter)
pickle.dump(([classifier.scores(features, 32) for classifier in classifiers], scatter), sys.stdout.buffer)
"""


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def linear():
    return LinearClassifier(normal(37), normal(37, 21), normal(21))


def test_classifiers_and_scatters_pass_to_another_width(tmp_path):
    features, embedding = normal(50, 37), Embedding(normal(37), (normal(30, 20),), (normal(7, 5),))
    centres = embedding(normal(40, 37), 32).astype(np.float16)
    classifiers = linear(), KernelClassifier(embedding, centres, 2.0, normal(40, 21), normal(21))
    expected = [classifier.scores(features, 32) for classifier in classifiers]
    own_kernels = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}  # they would be kept under this processor's name
    sent = pickle.dumps((classifiers, features))
    scores, scatter = pickle.loads(
        subprocess.check_output([sys.executable, "-c", ELSEWHERE], input=sent, env=own_kernels)
    )
    assert np.allclose(scores, expected, atol=1e-4)
    assert scatter.shape == empty_scatter(37).shape
    add_scatter(features, np.float32, scatter)
    assert np.allclose(finish_scatter(scatter, 37, np.float32), 2 * features.T @ features, atol=1e-3)
