"""A cluster gives the model that one machine gives."""

import dask.array
import numpy as np
import pytest
from PIL import Image

import archc
from archc.data import zarr_arrays
from archc.language import Shape
from archc.plan.compiler import build_graph
from archc.plan.problem import Problem
from archc.runtimes import runtime_for
from archc.runtimes.dask import link, planning
from archc.runtimes.dask.budget import budgets
from archc.runtimes.dask.shards import balanced
from archc.support.settings import Settings
from cluster.rig import DEEP, IMAGES, LABELS, NEW_IMAGES, NEW_LABELS, ONCE, assert_same_model, write_store

NETWORKS = [
    "C_PCAW(3,4)-R2-AP2 + C_EWMW(3,4)-R2-AP(2,2)-C(2,4)-R2-AP2(*)",
    "Flip-Wk(3,8,10)-R2-Tap(GP2)-AP(2,2)-C_EWM(2,6)-R2-AP2-Kernel(16)",
]


@pytest.mark.parametrize(("network", "class_weight"), [(NETWORKS[0], "none"), (DEEP, "balanced"), ("fast", "balanced")])
def test_ensembles_presets_and_balanced_classes(client, network, class_weight):
    model = archc.fit(network, IMAGES, LABELS, class_weight=class_weight, cluster=client, **ONCE)
    assert_same_model(model, archc.fit(network, IMAGES, LABELS, class_weight=class_weight, **ONCE))


def test_validation_and_unlabelled_images(client):
    given = {"validation": (NEW_IMAGES[:60], NEW_LABELS[:60]), "unlabeled": NEW_IMAGES[60:], **ONCE}
    assert_same_model(
        archc.fit(DEEP, IMAGES, LABELS, cluster=client, **given), archc.fit(DEEP, IMAGES, LABELS, **given)
    )


def test_fewer_images_than_shards(client):
    few = "Km(3,4)-AP2-Ridge", IMAGES[:9], LABELS[:9]
    assert_same_model(archc.fit(*few, cluster=client, **ONCE), archc.fit(*few, **ONCE))


def test_data_sorted_by_class(client):
    order = np.argsort(LABELS, kind="stable")
    model = archc.fit(DEEP, IMAGES[order], LABELS[order], cluster=client, **ONCE)
    assert_same_model(model, archc.fit(DEEP, IMAGES[order], LABELS[order], **ONCE))
    shuffled = archc.fit(DEEP, IMAGES, LABELS, **ONCE)
    assert model.score(NEW_IMAGES, NEW_LABELS) == pytest.approx(shuffled.score(NEW_IMAGES, NEW_LABELS), abs=0.03)


def test_scores_are_the_same_bit_for_bit(client):
    model = archc.fit(NETWORKS[1], IMAGES, LABELS, **ONCE)
    assert np.array_equal(model.predict_proba(NEW_IMAGES, cluster=client), model.predict_proba(NEW_IMAGES))
    assert np.array_equal(model.predict(NEW_IMAGES, cluster=client), model.predict(NEW_IMAGES))
    with pytest.raises(archc.DataError, match="same scale"):
        model.predict(dask.array.from_array(NEW_IMAGES / 255), cluster=client)


@pytest.fixture
def client_reads_no_pixel(monkeypatch):
    monkeypatch.setattr(zarr_arrays.ChunkedImages, "_read", lambda *_: pytest.fail("the client read pixels"))


@pytest.mark.parametrize("persisted", [False, True])
def test_dask_arrays(client, client_reads_no_pixel, persisted):
    images = dask.array.from_array(IMAGES, chunks=(70, -1, 7, -1))
    model = archc.fit(DEEP, client.persist(images) if persisted else images, LABELS, cluster=client, **ONCE)
    assert_same_model(model, archc.fit(DEEP, IMAGES, LABELS, **ONCE))


def test_zarr_store_with_checkpoints(client, client_reads_no_pixel, tmp_path, capsys):
    store, expected = write_store(tmp_path / "set.zarr"), archc.fit(DEEP, IMAGES, LABELS, **ONCE)
    assert_same_model(archc.experiment(DEEP, store, cluster=client, threads=1).model, expected)
    again = archc.experiment(DEEP, store, cluster=client, threads=1, progress=True)
    assert again.accuracy == expected.score(NEW_IMAGES, NEW_LABELS)
    shown = capsys.readouterr().err
    assert "from the cache: Km(3,8)" in shown
    assert "classifier, about" in shown


def test_no_test_split_and_a_limit(client, client_reads_no_pixel, tmp_path):
    store = write_store(tmp_path / "set.zarr", x_train=IMAGES, y_train=LABELS)
    result = archc.experiment("Rand(3,4)-R-AP2-Kernel(8)", store, train_limit=60, cluster=client, **ONCE)
    assert result.evaluation.scored_on == "cross-validation"


def test_a_few_rows_are_fetched_through_the_workers(client, client_reads_no_pixel, tmp_path):
    with runtime_for(client, None) as runtime:
        images, rows = runtime.load(write_store(tmp_path / "set.zarr")).train.images, np.array([399, 3, 70, 3])
        assert np.array_equal(runtime.fetch(images, rows), IMAGES[rows])


def test_sweep(client, tmp_path):
    store, pattern = write_store(tmp_path / "set.zarr"), "Km(3,8)-AP(2,2)-C_PCA(2,{4,8})-R2-AP{2,9}-Kernel(8)"
    rows, expected = archc.sweep(pattern, store, cluster=client, **ONCE), archc.sweep(pattern, store, **ONCE)
    assert [(row.architecture, row.error) for row in rows] == [(row.architecture, row.error) for row in expected]
    assert [row.accuracy for row in rows[:2]] == pytest.approx([row.accuracy for row in expected[:2]], abs=0.01)
    assert rows[0].tflop == pytest.approx(expected[0].tflop)


def test_pixels_on_disk_and_tasks_passed_on_among_workers(client, monkeypatch):
    monkeypatch.setattr(link, "_MOST_REPEATED_BYTES", 0)
    monkeypatch.setattr(planning, "_PIXELS_SHARE", 0)
    assert_same_model(archc.fit(DEEP, IMAGES, LABELS, cluster=client, **ONCE), archc.fit(DEEP, IMAGES, LABELS, **ONCE))


def test_the_plan_is_for_one_workers_share(client):

    problem = Problem(Shape(32, 32, 3), 10, 300_000, 5000)
    graph = build_graph([archc.parse("Km(5,64)-AP4")], problem, True)
    with runtime_for(client, None) as runtime:
        (features,) = runtime.plan(graph, runtime.budget(Settings(memory="4GB"), 0), True).placements
        assert (features.rows, features.kept) == (100_000, 1)
        with pytest.raises(archc.BudgetError, match="on each worker"):
            runtime.plan(graph, runtime.budget(Settings(memory="300MB"), 0), True)


def test_the_budget_stays_below_the_smallest_of_dasks_limits(client):
    def limit(memory, dask_worker):
        dask_worker.memory_manager.memory_limit = memory

    client.run(limit, 2_000_000_000, workers=[min(client.nthreads())])
    try:
        with runtime_for(client, None) as runtime:
            found = budgets(runtime.link, Settings(memory="4GB"), 0)
    finally:
        client.run(limit, None)
    assert (found.client.memory, found.worker.memory, found.workers) == (4_000_000_000, 1_400_000_000, 3)


def test_sixteen_bit_files_set_the_scale_as_they_do_here(client, tmp_path):
    for row, image in enumerate(IMAGES[:12, ..., 0]):
        (folder := tmp_path / str(row % 2)).mkdir(exist_ok=True)
        Image.fromarray(image.astype(np.uint16) * 16 if row % 3 else image).save(folder / f"{row}.png")
    expected = archc.load_data(tmp_path, bit_depth=12)
    with runtime_for(client, None) as runtime:
        dataset = runtime.load(tmp_path, bit_depth=12)
        assert dataset.preprocessing == expected.preprocessing
        assert np.array_equal(dataset.train.images[:], expected.train.images[:])


def test_shards_are_dealt_evenly_with_the_fewest_moves():
    assert balanced(4, {}, "ab", may_move=False) == dict(enumerate("abab"))
    assert balanced(4, dict(enumerate("aaaa")), "ab", may_move=True) == dict(enumerate("aabb"))
    assert balanced(4, dict(enumerate("aaa")), "ab", may_move=False) == dict(enumerate("aaab"))
