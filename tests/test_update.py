import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pictures import SMALL, run, striped_set, stripes, write_folders

import archc
from archc.fitting import refitting
from archc.heads.targets import Targets

BLEND = "Wk(3,8)-R2-GP2 + Cut(1,8)-R2-AP1-Blend"
IMAGES, LABELS = striped_set(150, noise=90)
TEST = striped_set(300, noise=90, seed=1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("saved")
    write_folders(root / "photos", ["across", "slanted", "upright"], 60)
    archc.experiment(BLEND, root / "photos", cache=False).model.save(root / "model")
    return root


@pytest.mark.parametrize(("text", "most_direct"), [(BLEND, 6000), ("Flip-Wk(3,8)-R2-GP2-Kernel", 0)])
def test_an_update_is_the_solution_for_the_images_that_remain(text, most_direct, monkeypatch):
    monkeypatch.setattr(refitting, "_MOST_DIRECT", most_direct)
    monkeypatch.setattr(Targets, "tolerance", 1e-4)
    old = archc.fit(text, IMAGES[:120], LABELS[:120])
    result = archc.update(old, IMAGES[120:], LABELS[120:], remove=IMAGES[:20])
    new, (scored, before, after, *_) = result.model, result.scores["all"]
    assert scored == 130 if most_direct else 10 < scored < 50
    assert [before, after] == pytest.approx([old.score(*TEST), new.score(*TEST)], abs=0.15)
    embedding, (penalty, sharpness, width, *_) = old.classifier.embedding, old.choice
    centres, points = (embedding(old.transform(images), 32).astype(float) for images in (IMAGES[20:], TEST[0]))

    def similarities(rows):
        even = embedding.even_axes
        kept, negated = (rows[:, part] @ centres[:, part].T for part in (slice(even), slice(even, None)))
        return np.exp(width * (kept - 1)) * np.cosh(width * negated)

    truth = np.eye(3)[LABELS[20:]]
    weights = np.linalg.solve(similarities(centres) + penalty * np.eye(130), truth - truth.mean(0))
    scores = new.classifier.scores(new.transform(TEST[0]), 32) / sharpness
    assert abs(scores - similarities(points) @ weights - truth.mean(0)).max() < 0.03


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"Shift-{BLEND}", {"class_weight": {1: 3}, "sample_weight": np.linspace(1, 2, 120)}),
        (BLEND, {"class_weight": "balanced", "recall": {0: 0.9}}),
        ("C(3,6)-R2-AP2-Kernel", {"recall": {0: 0.9}}),
    ],
)
def test_adding_and_removing_the_same_images_gives_the_model_back(text, options, tmp_path):
    old = archc.fit(text, IMAGES[:120], LABELS[:120], **options)
    archc.update(old, IMAGES[120:], LABELS[120:]).model.save(tmp_path / "more")
    back = archc.update(archc.load(tmp_path / "more"), remove=IMAGES[120:])
    assert (back.removed, back.images) == (30, 120)
    assert back.model.predict_proba(TEST[0]) == pytest.approx(old.predict_proba(TEST[0]), abs=0.02)
    assert np.mean(back.model.predict(TEST[0]) == old.predict(TEST[0])) > 0.98
    assert np.array_equal(back.model.seen, old.seen)


@pytest.mark.parametrize(("name", "classes"), [(7, [0, 1, 7]), ("7", [0, 1, 7]), ("new", ["0", "1", "new"])])
def test_a_new_class_is_learnt_balanced_and_familiar_until_it_is_removed(name, classes):
    old, others = archc.fit(BLEND, *striped_set(160, 2)), stripes([3] * 40, seed=1)
    result = archc.update(old, stripes([3] * 15), name)
    new = result.model
    assert (new.classes.tolist(), result.added_classes) == (classes, [str(name)])
    assert new.class_frequencies == pytest.approx([1 / 3] * 3)
    assert new.score(others, [name] * 40) == 1
    assert result.scores["added"][:3] == (15, 0, 1)
    assert old.unfamiliar(others).all()
    assert new.unfamiliar(others).mean() < 0.2
    assert archc.update(new, remove=str(name)).model.unfamiliar(others).all()


def test_the_command_adds_a_single_class_without_the_old_pictures(saved, tmp_path):
    write_folders(tmp_path / "all", ["a", "b", "c", "falling"], 40)
    shutil.copytree(tmp_path / "all/falling", tmp_path / "new/falling")
    for name, given in (("one", [tmp_path / "new"]), ("two", [tmp_path / "new/falling", "--label", "falling"])):
        facts = json.loads(run("update", saved / "model", "--add", *given, "--out", tmp_path / name, "--json").stdout)
        assert (facts["added"], facts["added_classes"], facts["scores"]["all"]["accuracy_after"]) == (
            10,
            ["falling"],
            1,
        )
        assert set(archc.load(tmp_path / name).predict(tmp_path / "new")) == {"falling"}
    again = run("update", tmp_path / "one", "--add", tmp_path / "new/falling", "--out", tmp_path / "three").stdout
    assert "not added again" in again
    with pytest.raises(archc.DataError, match="--label"):
        archc.update(archc.load(saved / "model"), tmp_path / "new/falling")


@pytest.mark.parametrize("way", ["stored", "on disk", "moved away", "a copy"])
def test_a_removed_image_is_gone_from_the_file(way, saved, tmp_path):
    names, old = ["across/000.png", "slanted/001.png"], archc.load(saved / "model")
    paths = {
        "stored": names,
        "on disk": [saved / "photos" / name for name in names],
        "moved away": [tmp_path / "photos" / name for name in names],
        "a copy": [shutil.copy(saved / "photos" / name, tmp_path) for name in names],
    }[way]
    assert "Only a new fit" in " ".join(
        run("update", saved / "model", "--remove", *paths, "--out", tmp_path / "m").stdout.split()
    )
    before, after = (saved / "model").read_bytes(), (tmp_path / "m").read_bytes()
    assert len(archc.load(tmp_path / "m").sources.paths) == 58
    for name in names:
        row = old.sources.paths.index(name)
        sketch = old.familiarity.references.sketches[old.familiarity.references.hashes == old.sources.hashes[row]]
        for trace in (
            name.encode(),
            *(x.tobytes() for x in (old.sources.hashes[row], old.classifier.centres[row], sketch)),
        ):
            assert trace in before
            assert trace not in after


def test_a_folder_is_removed_with_its_class(saved):
    for folder in ("upright", saved / "photos/upright"):
        result = archc.update(archc.load(saved / "model"), remove=[folder])
        assert (result.removed, result.removed_classes, len(result.model.classes)) == (20, ["upright"], 2)


def test_the_file_does_not_say_where_the_data_lay(saved, tmp_path):
    archc.experiment(BLEND, shutil.copytree(saved / "photos", tmp_path / "elsewhere"), cache=False).model.save(
        tmp_path / "m"
    )
    assert (tmp_path / "m").read_bytes() == (saved / "model").read_bytes()


@pytest.mark.parametrize(
    ("remove", "message"),
    [("nothing.png", "paths are like"), (["across", "upright"], "only the class slanted"), ([], "nothing to update")],
)
def test_what_cannot_be_removed(remove, message, saved):
    with pytest.raises(archc.ArchcError, match=message):
        archc.update(archc.load(saved / "model"), remove=remove)


@pytest.mark.parametrize(
    ("text", "message"), [(SMALL, "is linear"), ("Kernel(8,100)", "kept only 100"), ("Kernel(8,150)", "at most 150")]
)
def test_other_models_say_why_they_cannot(text, message):
    with pytest.raises(archc.SettingsError, match=message):
        archc.update(archc.fit(text, IMAGES, LABELS), *TEST)


def test_an_old_file_says_so():
    with pytest.raises(archc.SettingsError, match="format 1 or 2"):
        archc.update(archc.load(Path(__file__).with_name("models") / "v2-blend.archc"), remove="across")
