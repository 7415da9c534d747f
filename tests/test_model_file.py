import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pictures import SMALL, striped_set

import archc
from archc import ModelFileError

MODELS = Path(__file__).with_name("models")
LINEAR, KERNEL = MODELS / "v1-linear.archc", MODELS / "v1-kernel.archc"
NEWEST = MODELS / "v3-blend.archc"
OF_TASKS = sorted(MODELS.glob("tasks/*.archc"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.archc"


def arrays_of(source):
    with np.load(source) as archive:
        return dict(archive)


def rewrite(source, target, arrays=None, write=np.savez, **facts):
    """A copy with some arrays and facts changed. An array of None is left out."""
    contents = arrays_of(source) | (arrays or {})
    contents["header"] = np.array(json.dumps(json.loads(contents["header"].item()) | facts).encode())
    with target.open("wb") as file:
        write(file, **{name: array for name, array in contents.items() if array is not None})
    return target


@pytest.mark.parametrize("pinned", sorted(MODELS.glob("*.archc")), ids=lambda path: path.stem)
def test_every_format_version_still_gives_its_probabilities(pinned):
    model, expected = archc.load(pinned), arrays_of(pinned.with_suffix(".npz"))
    assert model.classes.tolist() == ["across", "slanted", "upright"]
    assert model.predict_proba(expected["images"]) == pytest.approx(expected["probabilities"], abs=1e-4)
    if "novelty" in expected:
        predictions = model.predictions(expected["images"])
        assert predictions.novelty == pytest.approx(expected["novelty"], rel=1e-3)
        assert predictions.labels.tolist() == expected["labels"].tolist()


@pytest.mark.parametrize("pinned", OF_TASKS, ids=lambda path: path.stem)
def test_every_task_still_gives_its_answers(pinned):
    model, expected = archc.load(pinned), arrays_of(pinned.with_suffix(".npz"))
    predictions = model.predictions(expected.pop("images"))
    assert pinned.stem.endswith(model.task) and expected
    for name, values in expected.items():
        assert getattr(predictions, name) == pytest.approx(values, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("pinned", OF_TASKS, ids=lambda path: path.stem)
def test_a_file_cannot_claim_another_task(pinned, path):
    for task in {"number", "labels", "anomaly", "future"} - {archc.load(pinned).task}:
        with pytest.raises(ModelFileError, match="damaged"):
            archc.load(rewrite(pinned, path, task=task))


@pytest.mark.parametrize(
    "name", ["number.knots", "number.offsets", "number.bounds", "labels.slopes", "labels.thresholds"]
)
def test_a_readout_that_is_out_of_order(name, path):
    source = MODELS / "tasks" / f"v3-{name.split('.')[0]}.archc"
    with pytest.raises(ModelFileError, match="out of"):
        archc.load(rewrite(source, path, {name: -arrays_of(source)[name]}))


@pytest.mark.parametrize(
    ("architecture", "classes"),
    [
        ("Km(3,8)-C_PCA(2,6)-AP(3,2)-C(2,8)-R2-AP2(*)", ["a", "é", "猫"]),
        ("Shift(2)-Wh(2,4)-Ex(2,6)-R-AP2", [0, 1, 2]),
        ("Flip-Wk(3,8,10)-R2-Tap(GP2)-Rand(2,4)-MP2-Kernel(8)", [-5, 7, 2**40]),
        ("Ridge", [False, True, True]),
    ],
)
def test_a_loaded_model_is_the_saved_one(architecture, classes, path):
    images, labels = striped_set(45)
    model = archc.fit(architecture, images, np.array(classes)[labels], seed=3)
    model.save(path)
    loaded = archc.load(path)
    for method in ("predict", "predict_proba", "transform"):
        np.testing.assert_array_equal(getattr(loaded, method)(images), getattr(model, method)(images), strict=True)
    for name in ("architecture", "preprocessing", "choice", "scale", "sizes_seen"):
        assert getattr(loaded, name) == getattr(model, name)
    assert loaded.settings.seed == 3


def test_the_same_fit_gives_the_same_bytes(tmp_path):
    for name in "ab":
        archc.fit(SMALL, *striped_set(30), cache=False).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(archc.SettingsError, match="No space left"):
        archc.load(LINEAR).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_torn_files(path):
    whole = LINEAR.read_bytes()
    for length in (*range(4, len(whole), 499), len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ModelFileError, match="cut off"):
            archc.load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, images = LINEAR.read_bytes(), striped_set(2)[0]
    expected, refused = archc.load(LINEAR).predict_proba(images), 0
    for place in range(0, len(whole), 97):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(archc.load(path).predict_proba(images), expected)
        except ModelFileError:
            refused += 1
    assert refused > 80


def test_foreign_files(path):
    contents = [b"", b"\x89PNG\r\n", pickle.dumps({"header": 1}), LINEAR.with_suffix(".npz").read_bytes()]
    for content in (*contents, rewrite(LINEAR, path, format="other").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ModelFileError, match="not an archc model"):
            archc.load(path)


def test_a_missing_file_and_a_folder(path):
    with pytest.raises(ModelFileError, match="No such file"):
        archc.load(path)
    with pytest.raises(ModelFileError, match="Is a directory"):
        archc.load(path.parent)


def test_a_newer_file(path):
    with pytest.raises(ModelFileError, match=r"version is 99.*upgrade archc"):
        archc.load(rewrite(LINEAR, path, version=99, architecture="Future(1)"))


def test_a_pickle_inside_is_never_run(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ModelFileError):
        archc.load(rewrite(LINEAR, path, {"classes": np.array([Trap()])}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "source", [LINEAR, KERNEL, MODELS / "v2-kernel.archc", NEWEST, *OF_TASKS], ids=lambda path: path.stem
)
def test_every_array_is_checked(source, path):
    for name, array in arrays_of(source).items():
        if name == "header":
            continue
        wrong = [None, *(np.delete(array, 0, axis) for axis in range(array.ndim) if name != "seen")]
        if array.dtype.kind == "f":
            wrong += [np.full_like(array, np.nan), *([array.astype(np.longdouble), array[None]] if array.ndim else [])]
        for other in wrong:
            with pytest.raises(ModelFileError, match="damaged"):
                archc.load(rewrite(source, path, {name: other}))


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"architecture": "Km(3,9)-AP(3,2)-C(2,6)-R2-AP2"}, "centroids is 8×27 float32, not 9×27"),
        ({"architecture": "Km(3,8)-AP(3,2)-C(2,6)-R2-AP2-Kernel"}, "'even.*' is missing"),
        ({"architecture": "Km(3"}, "damaged"),
        ({"architecture": "Flip-Wk(1,2)" + "-R2" * 50}, "too few weights"),
        ({"preprocessing": {"height": 10**5, "width": 14, "channels": 3, "resize": "crop", "white": 255}}, "pooling"),
        ({"scale": {"gain": 1e308, "peak": 255, "dtype": "uint8"}}, "no fit gives a gain"),
        ({"scale": {"gain": 0, "peak": 255, "dtype": "uint8"}}, "no fit gives a gain"),
        ({"preprocessing": {"height": 20, "width": 14, "channels": 3, "resize": "crop", "white": 255}}, "1.bias"),
        ({"scale": {"gain": float("nan"), "peak": 255, "dtype": "uint8"}}, "gain"),
        ({"settings": None}, "damaged"),
    ],
)
def test_facts_that_contradict_the_arrays(facts, message, path):
    with pytest.raises(ModelFileError, match=message):
        archc.load(rewrite(LINEAR, path, **facts))


def test_a_small_file_cannot_claim_much_memory(path):
    with pytest.raises(ModelFileError, match="compressed"):
        archc.load(rewrite(LINEAR, path, {"mean": np.zeros(10**6, np.float32)}, np.savez_compressed))
    boast = io.BytesIO()
    np.lib.format.write_array_header_1_0(boast, {"descr": "<f4", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(rewrite(LINEAR, path, {"mean": None}), "a") as archive:
        archive.writestr("mean.npy", boast.getvalue())
    with pytest.raises(ModelFileError, match="damaged"):
        archc.load(path)


def test_weights_that_overflow_give_an_error_and_never_nan(path):
    weights = np.full_like(arrays_of(LINEAR)["weights"], 3e38)
    with pytest.raises(archc.DataError, match="overflow"):
        archc.load(rewrite(LINEAR, path, {"weights": weights})).predict_proba(striped_set(2)[0])


@pytest.mark.parametrize("architecture", [None, "Rand(1,4)-R-AP1", "Rand(1,2)-R"])
def test_a_row_of_5000_values_is_saved(architecture, path):
    labels = np.arange(20) % 2
    rows = np.random.default_rng(0).normal(size=(20, 1, 5000)) + labels[:, None, None]
    archc.fit(architecture, rows, labels).save(path)
    assert archc.load(path).score(rows, labels) == 1


def test_what_could_not_be_saved_is_refused_before_the_fit():
    with pytest.raises(archc.ShapeError, match="before pooling"):
        archc.fit("AP(2,1)", np.zeros((4, 2, 9000), np.uint8), [0, 1, 0, 1])


def test_a_kernel_of_format_1_keeps_its_one_block_when_it_is_saved_again(path, tmp_path):
    """The same arrays suit this string, which now makes two blocks."""
    text = "Flip-Wk(3,8)-R2(0.25)-Tap(GP2-Pow(0.5))-Rand(2,16)-MP1-Kernel(12)"
    wider = {name: np.tile(arrays_of(KERNEL)[name], 4) for name in ("1.weights", "1.bias")}
    old, images = archc.load(rewrite(KERNEL, path, wider, architecture=text)), striped_set(3)[0]
    old.save(tmp_path / "again")
    assert np.array_equal(archc.load(tmp_path / "again").predict_proba(images), old.predict_proba(images))


def test_file_objects_and_bytes_hold_what_a_path_does(path):
    model, images, file = archc.load(KERNEL), striped_set(3)[0], io.BytesIO()
    model.save(path)
    model.save(file)
    assert file.getvalue() == path.read_bytes()
    with path.open("rb") as opened:
        for source in (opened, io.BytesIO(file.getvalue()), file.getvalue()):
            assert np.array_equal(archc.load(source).predict_proba(images), model.predict_proba(images))
        with pytest.raises(archc.SettingsError, match="not open to write"):
            model.save(opened)
    for wrong, message in ((opened, "not open to read"), (io.StringIO(), "as text"), (3, "path or a binary file")):
        with pytest.raises(archc.SettingsError, match=message):
            archc.load(wrong)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sources.labels", 3), ("sources.labels", 0), ("sources.groups", -1), ("sources.weights", 0),
        ("sources.paths", 255), ("sources.copies", True), ("familiarity.limit", 0), ("familiarity.counts", 0),
    ],
)  # fmt: skip
def test_records_that_are_out_of_range(name, value, path):
    with pytest.raises(ModelFileError, match="damaged"):
        archc.load(rewrite(NEWEST, path, {name: np.full_like(arrays_of(NEWEST)[name], value)}))


@pytest.mark.parametrize("change", [{"label": "other"}, {"probability": 1}, {"recall": "high"}, {"more": 1}])
def test_a_threshold_is_checked(change, path):
    (threshold,) = archc.load(NEWEST).thresholds
    with pytest.raises(ModelFileError, match="damaged"):
        archc.load(rewrite(NEWEST, path, thresholds=[threshold._asdict() | change]))
