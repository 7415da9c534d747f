"""Models of good images only."""

import pickle
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from cluster.rig import started
from parts import spotted, weaves
from test_model_file import arrays_of, rewrite

import archc
from archc import DataError, ModelFileError, SettingsError, ShapeError
from archc.heads.anomaly import AnomalyReadout
from archc.heads.usual_cells import UsualCells
from archc.language import Nearest, Shape, shapes
from archc.plan import cell_sizes
from archc.plan.compiler import build_graph, make_plan
from archc.plan.problem import Problem
from archc.support.settings import Resources
from archc.workflows.anomaly_strings import anomaly_string

GOOD, (DEFECTS, MASKS) = weaves(60), spotted(12)
MIXED = np.concatenate([weaves(12, 2), DEFECTS])
SMALL = "Rand(3,8)-R2-GP(3,2)-Nearest(12,300)"
PINNED = Path(__file__).with_name("models") / "anomaly" / "v3.archc"


def fitted(text=SMALL, images=GOOD, **options):
    return archc.fit(text, images, None, task="anomaly", cache=False, **options)


@pytest.fixture(scope="module")
def model():
    return fitted()


@pytest.mark.parametrize(("channels", "axes", "rows"), [(7, 7, 150), (9, 4, 150), (40, 30, 12), (1, 5, 2)])
def test_distances_are_those_of_the_formula(channels, axes, rows):
    rng = np.random.default_rng(0)
    cells, new = (
        3 + rng.normal(size=(n, channels)).astype("f4") * np.arange(1, channels + 1, dtype="f4") for n in (rows, 210)
    )
    usual = UsualCells.of(cells, Nearest(axes, 101))
    along = (centred := (new - usual.mean).astype(float)) @ usual.axes
    points, off = along * usual.gains[:-1], (centred - along @ usual.axes.T) * usual.gains[-1]
    nearest = np.sort(np.square(points[:, None] - usual.points).sum(2))[:, :3].mean(1)
    expected = np.sqrt(nearest + np.square(off).sum(1) + 0.01 * np.square(points).sum(1))
    assert usual.distances(new) == pytest.approx(expected, rel=1e-3)
    assert len(usual.points) == max(min(rows, 101), 3)


@pytest.mark.parametrize("text", [None, "fast", "Turn-Rand(3,8)-R2", "Flip-VFlip-Wh(3,8)-R2-AP(2,2) + Size(9,11)"])
def test_a_spot_is_found_where_it_lies(text):
    sides = (20, 20) if text and "Turn" in text else (20, 28)
    defects, masks = spotted(12, sides=sides)
    said = fitted(text, weaves(40, sides=sides)).predictions(defects)
    assert said.anomalous.all()
    assert np.array_equal(said.scores, said.maps.max((1, 2)))
    for heat, mask in zip(said.maps, masks, strict=True):
        peak = (np.add(np.unravel_index(heat.argmax(), heat.shape), 0.5)) * sides / heat.shape
        assert np.abs(peak - np.argwhere(mask).mean(0) - 0.5).max() < 4


@pytest.mark.parametrize("text", [SMALL, "Rand(5,8)-R2-AP5-Rand(5,150)"])
def test_the_false_alarm_rate_holds_on_new_images_despite_repeats(text):
    images = weaves(150)
    repeats = (images + np.random.default_rng(0).integers(-1, 2, (3, *images.shape))).reshape(-1, 20, 24)
    model = fitted(text, repeats.astype(np.uint8), false_alarm_rate=0.2)
    assert model.readout.independent_images == 150
    assert 0.05 < model.predict(weaves(500, 5)).mean() < 0.28


@pytest.mark.parametrize(
    ("groups", "wanted", "threshold", "holds"),
    [
        (np.arange(99), 0.05, 94, 0.05),
        (np.arange(19), 0.05, 18, 0.05),
        (np.arange(9), 0.01, 8, 0.1),
        (np.arange(90) // 10, 0.2, 79, 0.2),
        (np.arange(90).clip(0, 8), 0.2, 7, 0.2),
    ],
)
def test_the_threshold_is_as_high_as_the_groups_need(groups, wanted, threshold, holds):
    readout = AnomalyReadout.of(np.array(["good"]), np.arange(len(groups)).reshape(-1, 1, 1), groups, wanted)
    assert (readout.threshold, readout.false_alarm_rate) == (threshold, holds)


def test_more_images_make_no_larger_model_or_fit(monkeypatch):
    monkeypatch.setattr(cell_sizes, "MOST_SCORED_IMAGES", 100)
    many = fitted(images=weaves(400))
    assert many.readout.independent_images == 100
    assert [u.points.shape for u in many.classifier.distances.usual] == [(300, 12)]


def test_results_depend_on_neither_the_batch_nor_the_order_of_the_fit(model):
    maps = model.predictions(MIXED).maps
    assert np.array_equal(np.concatenate([model.predictions(image[None]).maps for image in MIXED]), maps)
    assert np.array_equal(fitted(images=GOOD[::-1]).predictions(MIXED).maps, maps)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predictions(MIXED).maps, maps)


@pytest.mark.parametrize(
    "text",
    [
        "Flip-Shift-Wk(3,8)-R2-Tap(AP1)-GP(4,2)-C_PCA(2,6)-Kernel",
        "Dino(42,2) + DinoToken(28,1) + Size(8)-Turn-Km(3,6)-AP3-Nearest(5,50)",
        "Ridge",
    ],
)
def test_any_string_is_saved_and_exported(text, tmp_path, tiny_networks):
    model = fitted(text, GOOD[:30])
    assert isinstance(model.architecture.classifier, Nearest)
    expected = model.predictions(MIXED)
    model.save(tmp_path / "model")
    loaded = archc.load(tmp_path / "model")
    assert np.array_equal(loaded.predictions(MIXED).maps, expected.maps)
    assert loaded.assumptions() == model.assumptions()
    loaded.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    scores, flags, maps = session.run(["score", "anomalous", "heat_map"], {"images": MIXED[..., None].astype("f4")})
    assert scores == pytest.approx(expected.scores, rel=1e-3)
    assert maps == pytest.approx(expected.maps, rel=1e-3)
    assert np.array_equal(flags, expected.anomalous)


def test_a_cluster_fits_the_same_model(model):
    with started(2) as client:
        said = fitted(cluster=client).predictions(MIXED, cluster=client)
    assert said.maps == pytest.approx(model.predictions(MIXED).maps, rel=1e-3)
    assert said.threshold == pytest.approx(model.readout.threshold, rel=1e-3)


def test_rows_of_features_are_odd_even_along_a_constant_one():
    rows = np.random.default_rng(0).normal(size=(90, 1, 1, 4)) * [1, 100, 0.01, 0] + 5
    model = fitted(None, rows)
    assert model.predict(5 + np.diag([6, 600, 0.06, 600])[:, None, None]).all()
    assert not model.predict(np.full((1, 1, 1, 4), 5.0)).any()


def test_what_has_no_meaning_is_refused():
    with pytest.raises(ShapeError, match=r"good images only(.|\n)*C_PCA\(2,4\)"):
        fitted("Rand(3,4)-Tap(C(2,4))-AP2")
    with pytest.raises(ShapeError, match="--task anomaly"):
        archc.fit(SMALL, GOOD, np.arange(60) % 2)
    with pytest.raises(DataError, match="at least two"):
        fitted(images=GOOD[[0, 0, 0]])
    with pytest.raises(SettingsError, match="sample weights"):
        fitted(sample_weight=np.arange(1, 61))


def test_two_images_state_the_rate_that_they_vouch_for():
    assert fitted(images=GOOD[:2]).predictions(MIXED).false_alarm_rate == 1 / 3


def test_the_pinned_file_still_gives_its_maps():
    expected = arrays_of(PINNED.with_suffix(".npz"))
    said = archc.load(PINNED).predictions(expected["images"])
    assert said.maps == pytest.approx(expected["maps"], rel=1e-3)
    assert said.anomalous.tolist() == expected["anomalous"].tolist()


@pytest.mark.parametrize(
    ("arrays", "facts"),
    [
        ({"usual.0.points": np.zeros((2, 6), "f2")}, {}),
        ({"usual.0.points": np.zeros((9, 5), "f2")}, {}),
        ({"usual.1.gains": None}, {}),
        ({"slopes": np.zeros(2, "f4")}, {}),
        ({"grid": np.array([3, 3])}, {}),
        ({}, {"threshold": "high"}),
        ({}, {"false_alarm_rate": 2}),
        ({}, {"task": "number"}),
        ({}, {"architecture": "AP2"}),
    ],
)
def test_a_damaged_file_is_refused(arrays, facts, tmp_path):
    with pytest.raises(ModelFileError):
        archc.load(rewrite(PINNED, tmp_path / "model", arrays, **facts))


@pytest.mark.parametrize("name", ["fast", "default", "best"])
@pytest.mark.parametrize(
    "shape", [(1, 1, 9), (4, 4, 1), (5, 900, 2), (8, 8, 1), (49, 49, 1), (60, 3000, 3), (7, 7, 512)]
)
@pytest.mark.parametrize("given", [False, True])
def test_the_presets_suit_any_shape(name, shape, given):
    assert shapes(anomaly_string(name, Shape(*shape), 0, given), shape)


def test_explain_counts_no_more_memory_for_more_images():
    def head_bytes(images):
        problem = Problem(Shape(20, 24, 1), 1, images, 0)
        plan = make_plan(build_graph([archc.parse(SMALL)], problem, True), Resources(1, 10**9, 0, 0), True)
        assert not plan.placements
        return plan.peak_bytes

    assert head_bytes(10**4) == head_bytes(10**7)


def test_why_shows_the_heat_maps(model, tmp_path):
    reasons = archc.why(model, MIXED[[0, -1]], tmp_path / "why.html")
    assert [reason.label for reason in reasons.images] == ["good", "anomalous"]
    assert np.array_equal(reasons[1].heat, model.predictions(MIXED).maps[-1])
    assert "threshold" in (tmp_path / "why.html").read_text()
