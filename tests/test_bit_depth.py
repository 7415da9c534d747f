"""16-bit files are read at the depth that they declare, that the user states or that the fit had; or are refused."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import SMALL, run, striped_set
from PIL import Image

import archc
from archc.data import Preprocessing, read_images

IMAGES, LABELS = striped_set(24, shape=(24, 24, 1))


def at_depth(bits):
    return IMAGES if bits == 8 else np.rint(IMAGES * ((2**bits - 1) / 255)).astype(np.uint16)


def write(root, images):
    for row, (image, label) in enumerate(zip(images, LABELS, strict=False)):
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(root / str(label) / f"{row:02}.png")
    return root


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """By depth. Every 12-bit picture has a hot pixel."""
    sets = {bits: at_depth(bits) for bits in (8, 10, 12, 16)}
    sets[12][:, 0, 0] = 4096
    return {bits: write(tmp_path_factory.mktemp("depth"), images) for bits, images in sets.items()}


def fitted(folder, **reading):
    dataset = archc.load_data(folder, **reading)
    return archc.experiment(SMALL, replace(dataset, test=dataset.train)).model


def assert_same_probabilities(model, own, other, **options):
    expected, found = archc.predict_files(model, own), archc.predict_files(model, other, **options)
    assert_array_equal(found.labels, expected.labels)
    assert found.probabilities == pytest.approx(expected.probabilities, abs=0.05)


@pytest.mark.parametrize(("fit", "new"), [(8, 12), (8, 10), (16, 12), (16, 10)])
def test_a_lesser_depth_is_refused_until_it_is_stated(folders, fit, new):
    model = fitted(folders[fit])
    with pytest.raises(archc.DataError, match="--bit-depth"):
        archc.evaluate(model, folders[new])
    assert_same_probabilities(model, folders[fit], folders[new], bit_depth=new)


@pytest.mark.parametrize(("fit", "new"), [(8, 16), (16, 8)])
def test_full_depths_convert_unasked(folders, fit, new):
    assert_same_probabilities(fitted(folders[fit]), folders[fit], folders[new])


def test_a_fit_of_unknown_depth_takes_only_its_own_kind(folders):
    model = fitted(folders[12])
    assert archc.evaluate(model, folders[12]).accuracy == 1
    for bits, stated in [(8, None), (10, None), (10, 10), (16, None), (16, 16), (16, 12)]:
        with pytest.raises(archc.DataError, match="--bit-depth"):
            archc.evaluate(model, folders[bits], bit_depth=stated)
    assert_same_probabilities(model, folders[12], folders[8], bit_depth=12)


def test_the_depth_of_the_fit_is_saved(folders, tmp_path):
    run("fit", SMALL, "--data", folders[12], "--bit-depth", 12, "--out", tmp_path / "model")
    for options in ([folders[12]], [folders[8]], [folders[16], "--bit-depth", 16]):
        assert json.loads(run("eval", tmp_path / "model", "--json", "--data", *options).stdout)["accuracy"] == 1
    with pytest.raises(archc.DataError, match="was taken for 12-bit"):
        run("predict", tmp_path / "model", folders[16] / "0/00.png")


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_dark_pictures_of_the_fits_own_kind_stay_dark(folders, tmp_path, bits):
    model, images = fitted(folders[bits]), at_depth(bits)
    for name, dark in {"few": images[:3] // 16, "blank": images * 0}.items():
        read = read_images(write(tmp_path / name, dark), model.file_preprocessing)[0][:]
        assert_array_equal(np.sort(read, axis=None), np.sort(dark, axis=None))


def test_many_dark_pictures_pass_if_the_fit_saw_their_like(tmp_path):
    images = at_depth(16)
    images[LABELS == 0] //= 16
    assert len(archc.predict_files(fitted(write(tmp_path, images)), tmp_path / "0").paths) == 8


@pytest.mark.parametrize(("bits", "white", "other"), [(12, 4095, 16), (16, 65535, 12)])
def test_a_model_with_no_record_of_levels(folders, bits, white, other):
    model = fitted(folders[bits])
    model = replace(model, preprocessing=Preprocessing(24, 24, 1, "crop", white))
    assert archc.evaluate(model, folders[bits]).accuracy == 1
    with pytest.raises(archc.DataError, match="--bit-depth"):
        archc.evaluate(model, folders[other])
    assert_same_probabilities(model, folders[bits], folders[other], bit_depth=other)


def test_a_model_of_12_bit_arrays_does_not_guess_for_8_bit_files(folders):
    model = archc.fit(SMALL, at_depth(12), LABELS)
    with pytest.raises(archc.DataError, match="--bit-depth"):
        archc.predict_files(model, folders[8])
    assert_same_probabilities(model, folders[12], folders[8], bit_depth=12)


def test_depths_mixed_in_a_folder_or_across_splits(folders, tmp_path):
    mixed = write(tmp_path / "mixed", [*at_depth(12)[:12], *IMAGES[12:]])
    write(tmp_path / "split/train", at_depth(16))
    write(tmp_path / "split/test", at_depth(12))
    for folder in (mixed, tmp_path / "split"):
        with pytest.raises(archc.DataError, match="--bit-depth"):
            archc.load_data(folder)
    order = np.argsort(LABELS, kind="stable")
    assert_array_equal(archc.load_data(mixed, bit_depth=12).train.images[:], at_depth(12)[order])


def test_a_data_set_loaded_at_another_depth_is_not_scored(folders):
    with pytest.raises(archc.DataError, match="pass its path"):
        archc.evaluate(fitted(folders[16]), archc.load_data(folders[12]))
