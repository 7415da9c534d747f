"""Zarr stores and Dask arrays, without a cluster."""

import json
import pickle

import dask.array
import numpy as np
import pytest
import zarr

import archc
from archc.data import Description, as_images, describe, subset, zarr_arrays
from archc.data.images import concatenate
from archc.runtimes.dask.pieces import pieces_of
from cluster.rig import DEEP, IMAGES, LABELS, NEW_IMAGES, ONCE, write_store

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_store_gives_the_model_that_its_arrays_give(tmp_path, zarr_format):
    store = write_store(tmp_path / "set.zarr", zarr_format)
    assert describe(store) == Description((12, 14, 3), 3, 400, 150)
    model, expected = archc.experiment(DEEP, store, **ONCE).model, archc.fit(DEEP, IMAGES, LABELS, **ONCE)
    assert np.array_equal(model.predict_proba(NEW_IMAGES), expected.predict_proba(NEW_IMAGES))


def test_grey_images_and_named_classes(tmp_path):
    names = np.array(["cat", "dog", "eel"])[LABELS]
    train = archc.load_data(write_store(tmp_path / "set", train_images=IMAGES[..., 0], train_labels=names)).train
    assert np.array_equal(train.images[:], IMAGES[..., :1])
    assert np.array_equal(train.labels, names)


def test_each_chunk_is_unpacked_once_in_any_order(monkeypatch):
    fetched, fetch = [], zarr_arrays._fetched
    monkeypatch.setattr(zarr_arrays, "_fetched", lambda array, rows: fetched.append(rows[0]) or fetch(array, rows))
    images = as_images(dask.array.from_array(IMAGES, chunks=(150, -1, -1, -1)))
    for rows in np.split(np.random.default_rng(0).permutation(400), 40):
        assert np.array_equal(images[rows], IMAGES[rows])
    assert sorted(fetched) == [0, 150, 300]


def test_pieces_are_cut_between_chunks_and_sources():
    chunked = as_images(zarr.create_array({}, data=IMAGES, chunks=(100, 12, 14, 3)))
    images = concatenate([subset(chunked, np.arange(50, 400)), NEW_IMAGES])
    pieces = list(pieces_of(images, np.arange(500), fewest=4))
    assert [piece.first for piece in pieces] == [0, 50, 250, 350, 475]
    assert np.array_equal(np.concatenate([piece.source[piece.rows] for piece in pieces]), images[:])


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("field", ["compressor", "filters"])
def test_a_store_cannot_run_code(tmp_path, field):
    store = write_store(tmp_path / "set.zarr", 2, x_train=IMAGES, y_train=LABELS)
    metadata, codec = json.loads((store / "y_train/.zarray").read_text()), {"id": "pickle"}
    metadata |= {"compressor": None, field: codec if field == "compressor" else [codec]}
    (store / "y_train/.zarray").write_text(json.dumps(metadata))
    (store / "y_train/0").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    with pytest.raises(archc.DataError, match="y_train: it is encoded with 'pickle'"):
        archc.load_data(store)
    assert not (tmp_path / "sprung").exists()


def test_codecs_inside_a_shard_are_checked(tmp_path):
    store = write_store(tmp_path / "set.zarr")
    metadata = json.loads((store / "x_test/zarr.json").read_text())
    metadata["codecs"] = [{"name": "sharding_indexed", "configuration": {"codecs": [{"name": "numcodecs.pickle"}]}}]
    (store / "x_test/zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(archc.DataError, match="encoded with 'pickle'"):
        archc.load_data(store)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pictures": IMAGES}, "needs the arrays x_train and y_train"),
        ({"x_train": IMAGES, "y_train": LABELS[1:]}, "400 images but 399 labels"),
        ({"x_train": IMAGES[:, 0, 0], "y_train": LABELS}, "must be N×H×W"),
        ({"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES[:, 1:], "y_test": LABELS}, "images are 11×14×3"),
    ],
)
def test_unusable_stores(tmp_path, arrays, message):
    with pytest.raises(archc.DataError, match=message):
        archc.load_data(write_store(tmp_path / "set.zarr", **arrays))


def test_a_damaged_chunk(tmp_path):
    store = write_store(tmp_path / "set.zarr")
    (store / "x_train/c/1/0/0/0").write_bytes(b"not a chunk")
    with pytest.raises(archc.DataError, match="cannot read images 64 to 127"):
        archc.experiment(DEEP, store)
