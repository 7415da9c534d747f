"""Compiled kernels on disk, as seen by new processes that run a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import archc

KERNEL = "from archc.kernels.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
SCRIPT = """
import numba
from archc.kernels.outer import outer
print(outer(), "loaded" if outer.stats.cache_hits else "compiled", numba.config.CACHE_DIR)
"""
FIT = """
import hashlib, numpy, archc
images = numpy.random.default_rng(0).random((40, 12, 12, 3), numpy.float32)
model = archc.fit("Km(5,32)", images, None, cache=False, threads=1, optimize=False)
print(hashlib.sha256(model.transform(images).tobytes()).hexdigest())
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    copy = shutil.copytree(Path(archc.__file__).parent, tmp_path / "archc", ignore=shutil.ignore_patterns("__pyc*"))
    (copy / "kernels/outer.py").write_text(KERNEL.format("from archc.kernels.inner import inner", "outer", "inner()"))
    upgrade(copy, 1)
    return copy


def upgrade(package, answer):
    (package / "kernels/inner.py").write_text(KERNEL.format("", "inner", answer))


def run(package, script=SCRIPT):
    return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=package.parent, text=True).split()


def test_each_version_has_its_own_kernels_outside_the_package(package):
    installed = set(package.rglob("*"))
    assert run(package) == ["1", "compiled"]
    upgrade(package, 2)
    assert run(package) == ["2", "compiled"]
    upgrade(package, 1)
    assert run(package) == ["1", "loaded"]
    assert set(package.rglob("*")) == installed


def test_kernels_give_the_same_bits_whether_compiled_or_loaded(package):
    compiled, loaded = run(package, FIT), run(package, FIT)
    assert compiled == loaded


def test_damaged_kernels_are_replaced_and_long_unused_ones_removed(package, own_cache):
    run(package)
    kept = set(own_cache.rglob("*.kernel"))
    for path in kept:
        path.write_bytes(path.read_bytes()[:-100])
    unused = own_cache / "archc-kernels/old.kernel"
    unused.touch()
    os.utime(unused, (0, 0))
    assert run(package) == ["1", "compiled"]
    assert set(own_cache.rglob("*.kernel")) == kept


def test_numbas_folder_is_respected(package, own_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    run(package)
    assert len(list((tmp_path / "numba").rglob("*.kernel"))) == 2
    assert not list(own_cache.iterdir())


def test_kernels_run_with_nowhere_to_keep_them(package, monkeypatch):
    monkeypatch.setenv("ARCHC_CACHE_DIR", str(package / "py.typed" / "cache"))
    assert run(package) == ["1", "compiled"]
    assert not list(package.rglob("__pycache__"))
