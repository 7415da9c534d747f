import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest

from archc.data import load
from archc.errors import BudgetError
from archc.support import machine

# ru_maxrss would include the parent's memory at the fork.
PEAK = """
import sys
import archc
archc.load_data(sys.argv[1], threads=4, memory="280MB")
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.fixture
def large(save, tmp_path):
    png = bytes(imagecodecs.png_encode(np.zeros((5000, 6000, 3), np.uint8), level=1, filter=0))
    for row in range(3):
        save(f"set/a/{row}.png", png)
    return tmp_path / "set"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_large_files_are_decoded_inside_the_budget(large):
    assert int(subprocess.check_output([sys.executable, "-c", PEAK, large])) * 1024 < 280e6


def test_a_file_that_cannot_fit_is_refused_and_not_skipped(large):
    with pytest.raises(BudgetError, match=r"png \(6000×5000\) takes .* budget of 100 MB .* --memory"):
        load(large, memory="100MB", skip_unreadable=True)


def test_the_decoder_keeps_to_the_processor_quota(save, noise, monkeypatch):
    pools = []
    monkeypatch.setattr(machine, "usable_cores", lambda: 1)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("archc.data.files.batch.ThreadPoolExecutor", lambda n: pools.append(n) or ThreadPoolExecutor(n))
    load(save("set/a/1.png", noise(6, 8)).parents[1])
    assert pools == [1]
