import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference

import archc
from archc.fitting.executor import Executor
from archc.support import cache
from archc.support.stores import Store

IMAGES, LABELS = reference.stripes()
TEXT = "Km(3,16)-AP(3,2)-C(2,12)-R2-AP2"


def fit(text=TEXT, images=IMAGES, labels=LABELS, **settings):
    model = archc.fit(text, images, labels, **settings)
    return model.predict_proba(IMAGES).tobytes(), {name for name in model.stages if "(" in name}


@pytest.fixture(scope="module")
def expected():
    return fit(cache=False)[0]


def disk_full(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_no_cache_writes_nothing():
    fit(cache=False)
    assert not cache.entries()


def test_a_killed_fit_resumes_with_the_same_result(expected, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Executor, "_fit_head", lambda *_: 1 / 0)
        fit()
    assert len(cache.entries()) == 2
    assert fit() == (expected, {"C(2,12)"})  # only its refit on all images was still to do
    assert fit() == (expected, set())


def test_a_string_starts_from_a_shared_prefix(expected):
    fit("Km(3,16)-MP2")
    assert fit() == (expected, {"C(2,12)"})


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"images": IMAGES[:, ::-1]}, {"labels": np.roll(LABELS, 1)}, {"optimize": False}]
)
def test_other_data_or_settings_miss(change):
    fit()
    assert "C(2,12)" in fit(**change)[1]


def test_another_version_misses(monkeypatch):
    fit()
    monkeypatch.setattr(cache, "code_version", lambda: "another")
    assert fit()[1] == {"Km(3,16)", "C(2,12)"}


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + b"\xff" * 8 + b[908:]]
)
def test_torn_files_are_fitted_again(damage, expected):
    fit()
    for path in cache.entries():
        path.write_bytes(damage(path.read_bytes()))
    assert fit() == (expected, {"Km(3,16)", "C(2,12)"})


def test_a_full_disk_costs_only_the_checkpoints(expected, monkeypatch):
    monkeypatch.setattr(np, "savez", disk_full)
    assert fit()[0] == expected
    assert not cache.entries()


def test_two_fits_at_once():
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: fit(threads=1)[0], range(2)))
    assert results == [fit(threads=1, cache=False)[0]] * 2
    assert fit(threads=1) == (results[0], set())


def test_the_cache_drops_what_was_unused_longest(monkeypatch):
    monkeypatch.setenv("ARCHC_CACHE_LIMIT", "20kB")
    for age, key in enumerate("ab"):
        cache.write(key, {"values": np.zeros(1000)})
        os.utime(cache.folder() / f"{key}.npz", (age, age))
    assert cache.read("a")
    cache.write("c", {"values": np.zeros(1000)})
    assert {path.stem for path in cache.entries()} == {"a", "c"}


def test_a_store_drops_the_rows_that_it_cannot_spill(monkeypatch):
    store, values = Store(6, 3, np.float32, kept=2, spills=True), np.arange(18, dtype=np.float32).reshape(6, 3)
    store.write(np.array([3, 1]), values[[3, 1]])
    monkeypatch.setattr(store, "_spill", disk_full)
    store.write(np.array([0, 5]), values[[0, 5]])
    assert store.has(np.arange(6)).tolist() == [True, True, False, True, False, False]
    assert np.array_equal(store.read(np.array([3, 0, 1])), values[[3, 0, 1]])


def test_a_spill_file_may_be_larger_than_memory():
    store, row = Store(500_000, 100_000, np.int16, kept=0, spills=True), np.ones((1, 100_000), np.int16)
    store.write(np.array([7]), row)  # the file is sparse
    assert np.array_equal(store.read(np.array([7])), row)


def test_features_that_cannot_be_spilled_stop_the_fit(monkeypatch):
    from archc.plan import compiler

    monkeypatch.setattr(
        compiler, "place", lambda s, n, room, disk, place=compiler.place: place(s, n, [0] * len(room), disk)
    )
    monkeypatch.setattr(Store, "_spill", disk_full)
    with pytest.raises(archc.BudgetError, match="No space left"):
        fit()
