import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from pictures import SMALL, striped_set

import archc
from archc.data import RESIZE_MODES, Preprocessing
from archc.data.files.pictures import read_pictures
from archc.model.onnx_resize import resized
from archc.support import onnx_builder as builder

ARCHITECTURES = [
    # Banks
    "Km(3,8)-AP(3,2)-C(2,6)-R2-AP2",
    "Wk(4,8)-R(0.25)-GP3-Pow(0.5)",
    "Rand(3,6)-C_PCA(2,5)-R-C_EWM(2,4)-R2(0.5)-AP2",
    "C_PCAW(3,6)-C_EWMW(2,4)-R2-AP(4,3)-Km(2,5)-Wk(1,4)",
    # Pooling, with partial windows, gaps and uneven grids
    "Rand(2,4)-MP(4,3)-Pow(1.5)",
    "Rand(2,4)-MP3 + Rand(2,4)-L2P(3,4) + Rand(2,4)-L2P2 + Rand(2,4)-R-GP(4,3)",
    # Taps, ensembles and no layers at all
    "Tap(AP2)-Km(3,8)-Tap-AP(3,2)-Tap(MP2)-C(2,6)-R2",
    "Km(3,8)-C(2,6)-AP(3,2)-C(2,8)-R2-AP2(*)-Ridge",
    "Logit",
    "Km(3,8)-AP2-Kernel(16)",
    # Flip: paired features, the mirrored pass, and both
    "Flip-Wk(3,8,10)-R2-GP3",
    "Flip-Wk(3,8)-R2(0.25)-GP2-Pow(0.5)-Kernel(16)",
    "Flip-Grey-Wk(3,8)-R2-GP2 + Wk(3,8)-R-Grey",
    "Flip-Wk(3,8)-R2-GP2 + AP(2,2)-Cut(1,8)-R2-AP1-Kernel(16)",
    "Flip-Shift-Wk(3,8)-R2-GP6-Tap(GP2)-Pow(0.5)-Wh(1,6)-Ex(2,12)-R(0.5)-GP2-Kernel(16)",
    "Flip-Km(3,8)-C(2,4)-R2-AP2-Ridge",
    "Flip-Wk(3,8)-R2-Tap(GP2)-AP(4,3)-C(2,4)-R-Kernel(16)",
]


def exported(model, folder):
    model.export(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", options)


def probabilities(session, images):
    return session.run(["probabilities"], {"images": images.astype(np.float32)})[0]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_onnxruntime_gives_the_same_probabilities(architecture, tmp_path):
    model = archc.fit(architecture, *striped_set(90, 4, noise=110))
    images, _ = striped_set(20, 4, noise=110, seed=1)
    images[0], images[1] = 0, 255
    session, expected = exported(model, tmp_path), model.predict_proba(images)
    assert np.ptp(expected, axis=0).max() > 0.01  # or any graph would pass
    assert probabilities(session, images) == pytest.approx(expected, abs=1e-3)
    assert probabilities(session, images[5:6]) == pytest.approx(expected[5:6], abs=1e-3)


@pytest.mark.parametrize("white", [255, None])
@pytest.mark.parametrize("resize", RESIZE_MODES)
def test_the_graph_resizes_as_files_are(resize, white):
    target, graph, rng = Preprocessing(12, 14, 3, resize, white), builder.Builder(), np.random.default_rng(0)
    pixels = resized(graph, "images", target)
    proto = graph.finish(("images", ["n", "h", "w", 3]), ("pixels", ["n", *target.shape]), pixels)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    for size in [(1, 1), (12, 40), (31, 14), (24, 5), (3, 400), (400, 1), (600, 700), *rng.integers(2, 60, (30, 2))]:
        images = rng.integers(0, 256, (2, *size, 3)).astype(target.dtype)
        (found,) = session.run(None, {"images": images.astype(np.float32)})
        differences = np.abs(found - read_pictures(list(images), target)[:])
        assert differences.max() <= (1 if white else 0.02)  # a half may be rounded either way
        assert np.median(differences) < 1e-3
    own = 255 * rng.random((2, *target.shape), np.float32)
    assert (session.run(None, {"images": own})[0] == own).all()


def test_a_model_takes_images_of_any_size(tmp_path):
    images, labels = striped_set(60, noise=110)
    model, larger = archc.fit(SMALL, images, labels), images[:9].repeat(3, 1).repeat(2, 2)[:, 1:]
    expected = model.predict_proba(read_pictures(list(larger), model.preprocessing)[:])
    assert probabilities(exported(model, tmp_path), larger) == pytest.approx(expected, abs=0.01)


def test_pixels_with_a_large_offset(tmp_path):
    images, labels = striped_set(60, noise=110)
    images = 1000 + images.astype(np.float32) / 64
    model = archc.fit("Wk(3,8)-R2-AP2", images, labels)
    assert probabilities(exported(model, tmp_path), images) == pytest.approx(model.predict_proba(images), abs=1e-3)


def test_a_kernel_model_of_blank_images(tmp_path):
    images = np.zeros((12, 6, 6, 1), np.uint8)
    model = archc.fit("Flip-Wk(3,4)-AP2-Kernel(4)", images, np.arange(12) % 2)
    assert probabilities(exported(model, tmp_path), images) == pytest.approx(model.predict_proba(images), abs=1e-3)


def test_metadata_says_how_to_use_the_model(tmp_path):
    images, labels = striped_set(30, 2)
    session = exported(archc.fit(SMALL, images, np.array(["é", "猫"])[labels]), tmp_path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert metadata["architecture"] == SMALL
    assert json.loads(metadata["classes"]) == ["é", "猫"]
    assert json.loads(metadata["preprocessing"])["white"] == 255
    ports = [port.shape for port in (*session.get_inputs(), *session.get_outputs())]
    assert ports == [["batch", "height", "width", 3], ["batch", 2]]


def test_the_flag_is_a_second_output_on_request(tmp_path):
    images, labels = striped_set(90, noise=110)
    model, new = archc.fit(SMALL, images, labels), striped_set(10, noise=110, seed=1)[0].repeat(2, 1)
    new[0] = 0
    model.export(tmp_path / "model.onnx", unfamiliar=True)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    _, flags = session.run(None, {"images": new.astype(np.float32)})
    assert [port.name for port in session.get_outputs()] == ["probabilities", "unfamiliar"]
    assert flags.tolist() == model.unfamiliar(list(new)).tolist()
    assert flags.dtype == bool and flags[0] and not flags.all()
    with pytest.raises(archc.SettingsError, match="cannot tell unfamiliar images"):
        replace(model, familiarity=None).export(tmp_path / "model.onnx", unfamiliar=True)


def test_the_metadata_gives_the_decision_of_a_threshold(tmp_path):
    images, labels = striped_set(120, 3, noise=250)
    model, new = archc.fit(SMALL, images, labels, recall={1: 0.99}), striped_set(90, 3, noise=250, seed=1)[0]
    session = exported(model, tmp_path)
    (threshold,) = json.loads(session.get_modelmeta().custom_metadata_map["thresholds"])
    shares, column = probabilities(session, new), threshold["column"]
    plain = shares.argmax(1)
    shares[:, column] = np.where(shares[:, column] >= threshold["probability"], 2, -1)
    assert shares.argmax(1).tolist() == model.predict(new).tolist() != plain.tolist()


def test_a_model_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "LARGEST_FILE", 1000)
    with pytest.raises(archc.ArchcError, match="an ONNX file holds at most 1 kB"):
        archc.fit(SMALL, *striped_set(30)).export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
