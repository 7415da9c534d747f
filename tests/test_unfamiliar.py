from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from pictures import SMALL, striped_set, stripes

import archc
from archc.support.onnx_builder import Builder

SHAPE = (12, 14, 3)
OWN = striped_set(400, 2, seed=1)[0]
BLANK = np.stack([np.full(SHAPE, level, np.uint8) for level in (0, 128, 255)])
NOISE = np.random.default_rng(0).integers(0, 256, (5, *SHAPE), np.uint8)
OTHER = stripes([3] * 20)


@pytest.mark.parametrize("text", [SMALL, "C(3,8)-R2-AP2", "Shift-Wk(3,8)-R2-GP2 + Cut(1,8)-R2-AP1-Blend", "Kernel"])
def test_what_is_unlike_the_fit_is_flagged(text, tmp_path):
    archc.fit(text, *striped_set(200, 2)).save(tmp_path / "model")
    model = archc.load(tmp_path / "model")
    assert model.unfamiliar(np.concatenate([BLANK, NOISE, OTHER])).all()
    assert model.unfamiliar(OWN).mean() <= 0.025
    assert model.predictions(OWN[7:8]).novelty == model.predictions(OWN).novelty[7]


def test_blank_frames_are_familiar_to_a_model_that_was_fitted_on_some():
    images, labels = striped_set(90)
    images[labels == 0] = np.linspace(100, 156, 30)[:, None, None, None]
    assert not archc.fit(SMALL, images, labels).unfamiliar(BLANK[1:2])


@pytest.mark.parametrize("text", [SMALL, "Rand(3,12)-R-Ridge"])
def test_the_graph_gives_the_same_novelty(text):
    model, graph = archc.fit(text, *striped_set(60, 2)), Builder()
    images, size = np.concatenate([OWN[:9], BLANK, NOISE, OTHER]), np.prod(SHAPE).item()
    pixels = graph.op("Reshape", graph.op("Slice", "rows", [0], [size], [1]), [-1, *SHAPE])
    novelty = model.familiarity.export(graph, graph.op("Slice", "rows", [size], [2**31], [1]), pixels, SHAPE[0])
    proto = graph.finish(("rows", ["batch", "width"]), ("novelty", ["batch"]), novelty)
    rows = np.hstack([images.reshape(-1, size), model.transform(images)])
    (found,) = onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"rows": rows})
    assert found == pytest.approx(model.predictions(images).novelty, rel=0.01)


def test_an_old_model_cannot_tell():
    model = archc.load(Path(__file__).with_name("models") / "v1-kernel.archc")
    assert model.unfamiliar(BLANK) is None
    assert len(model.predictions(BLANK).labels) == 3


def test_noise_is_unfamiliar_among_weaves_that_are_rougher_between_neighbours():
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    weave = 128 + (40 + 40 * labels[:, None, None, None]) * (-1) ** np.arange(SHAPE[1])[:, None]
    model = archc.fit("Grey-AP1", (weave + random.normal(0, 5, (60, *SHAPE))).astype(np.uint8), labels)
    noise = random.normal(128, 60, (20, *SHAPE)).clip(0, 255)
    assert model.unfamiliar((noise - noise.mean((1, 2, 3), keepdims=True) + 127.5).clip(0, 255)).all()
