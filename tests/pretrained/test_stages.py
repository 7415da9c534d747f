import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pretrained import plain, tiny

from archc.pretrained.catalogue import BACKBONES, CONVNEXT, DINO, Read
from archc.pretrained.runner import Runner


def size_for(network, rows=2, columns=3):
    return rows * network.side_multiple, columns * network.side_multiple


@pytest.mark.parametrize("cells", [(1, 1), (2, 3), (5, 5), (7, 2)])
def test_every_read_matches_the_plain_network(small, cells):
    network, weights = small
    size = size_for(network, *cells)
    images = tiny.pictures(2, *size)
    expected = plain.reads(network, tiny.published_weights(network), images)
    reads = [Read(depth, kind == "token") for depth, kind in expected]
    assert [wanted.shape[1:] for wanted in expected.values()] == [network.read_shape(*size, read) for read in reads]
    ends = np.cumsum([wanted[0].size for wanted in expected.values()])
    for (key, wanted), result in zip(
        expected.items(), np.split(Runner(network, weights, size, reads)(images), ends, 1), strict=False
    ):
        assert np.linalg.norm(result - wanted.reshape(2, -1)) < 0.002 * np.linalg.norm(wanted), key


def test_the_catalogue_gives_the_arrays_and_shapes(small):
    network, weights = small
    for stage, arrays in weights.items():
        assert {name: (array.shape, array.dtype.name) for name, array in arrays.items()} == network.arrays(stage)
        assert sum(array.size for array in arrays.values()) == network.weight_count(stage)


@pytest.mark.parametrize(("network", "billions"), [(DINO, 6.12), (CONVNEXT, 0.55)])
def test_the_multiplications_at_224(network, billions):
    total = sum(network.multiplications(224, 224, stage) for stage in range(network.blocks + 1))
    assert total / 1e9 == pytest.approx(billions, abs=0.01)


def test_the_catalogue_needs_no_numpy():
    code = "import sys, archc.pretrained.catalogue; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def assert_same_bits_however_run(network, weights, size):
    images, last = tiny.pictures(5, *size), Read(network.blocks, network.has_token)
    runner = Runner(network, weights, size, [last])
    whole = runner(images)
    with ThreadPoolExecutor(2) as threads:
        np.testing.assert_array_equal(np.concatenate(list(threads.map(runner, images[:, None]))), whole)
    among_others = Runner(network, weights, size, [last, Read(2), Read(network.blocks)])(images)
    np.testing.assert_array_equal(among_others[:, : whole.shape[1]], whole)


@pytest.mark.parametrize("cells", [(1, 1), (3, 2), (12, 12)])
def test_batches_threads_and_other_reads_change_no_bit(small, cells):
    assert_same_bits_however_run(*small, size_for(small[0], *cells))


@pytest.mark.parametrize("name", BACKBONES)
def test_nor_do_they_at_the_real_widths(real, name):
    network, weights = real(name)
    assert_same_bits_however_run(network, weights, size_for(network))


def test_running_is_silent(small, capfd):
    network, weights = small
    Runner(network, weights, size_for(network), [Read(2)])(tiny.pictures(1, *size_for(network)))
    assert capfd.readouterr() == ("", "")
