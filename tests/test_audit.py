import csv
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from pictures import SMALL, striped_set, write_folders
from PIL import Image

from archc.cli.audit import audit as command
from archc.errors import DataError, SettingsError
from archc.workflows.audit import audit

NAMES = ["=flat", "<b>rising", "upright"]


def mislabelled(count=90, **options):
    images, truth = striped_set(count, noise=60, **options)
    return images, np.where(np.arange(count) < 4, (truth + 1) % 3, truth)


def run(*arguments):
    return CliRunner().invoke(command, [SMALL, *map(str, arguments)], catch_exceptions=False).stdout


def first(found, count=4):
    return sorted((each.index, each.suggested) for each in found.wrong_labels[:count])


@pytest.mark.parametrize(
    "architecture", [SMALL, f"Flip-Shift(1)-{SMALL}-Kernel(16,100)", "Dino(28,2)-AP1 + Wk(3,8)-R2-AP1-Blend"]
)
def test_arrays(tiny_networks, architecture):
    images, labels = mislabelled(150, shape=(28, 28, 3))
    found = audit(images, labels, architecture=architecture)
    assert first(found) == [(0, 0), (1, 1), (2, 2), (3, 0)]
    assert 3 <= len(found.likely_wrong_labels) <= 5


def test_the_order_of_the_images_changes_nothing():
    images, labels = mislabelled()
    forwards, backwards = (audit(images[::step], labels[::step], architecture=SMALL).wrong_labels for step in (1, -1))
    assert [each.index for each in forwards] == [89 - each.index for each in backwards]


def test_all_splits_are_audited_and_a_class_of_one_group_is_named():
    images, labels = mislabelled()
    groups = np.where(labels[30:] == 2, "one patient", np.arange(60).astype(str))
    labels[30:][labels[30:] == 2] = 7
    found = audit(images[30:], labels[30:], groups=groups, validation=(images[:30], labels[:30]), architecture=SMALL)
    assert found.unsupported_classes == [7]
    assert {("validation", 0), ("validation", 3)} < {(each.split, each.path) for each in found.wrong_labels}


def test_every_finding_in_every_form(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (
        write_folders(tmp_path / "set/train", NAMES, 90, noise=60),
        write_folders(tmp_path / "set/test", NAMES, 9, seed=1, noise=60),
    )
    shutil.move("set/test/=flat/000.png", "set/test/upright/moved.png")
    shutil.copy("set/train/=flat/003.png", "set/test/=flat/copy.png")
    shutil.copy("set/train/upright/002.png", "set/train/<b>rising/copy.png")
    Image.fromarray((np.indices((12, 14, 3))[:2].sum(0) % 2 * 255).astype(np.uint8)).save("set/train/=flat/odd.png")
    found = json.loads(run("--data", "set", "--json", "--csv", "out.csv", "--report", "out.html"))
    likely = {each["path"]: each["suggested"] for each in found["wrong_labels"] if each["probability"] > 0.9}
    likely.pop("set/train/=flat/odd.png", None)
    assert likely == {"set/test/upright/moved.png": "=flat", "set/train/<b>rising/copy.png": "upright"}
    assert [each["labels"] for each in found["conflicting_repeats"]] == [["<b>rising", "upright"]]
    assert ["set/train/=flat/003.png", "set/test/=flat/copy.png"] in [each["paths"] for each in found["repeats"]]
    assert found["outliers"][0]["path"] == "set/train/=flat/odd.png"

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert {row["finding"] for row in rows} == {"wrong label", "repeat", "conflicting repeat", "outlier"}
    assert {row["label"] for row in rows} <= {"'=flat", *NAMES[1:]}
    page, text = (tmp_path / "out.html").read_text(), run("--data", "set")
    assert "<b>rising" not in page and page.count("<img") >= 7
    assert all(name in page and name in text for name in ("moved.png", "003.png", "odd.png"))
    with pytest.raises(SettingsError, match="also uses that file"):
        run("--data", "set", "--csv", "set/train/=flat/odd.png")


def test_refusals():
    images, labels = mislabelled(12)
    with pytest.raises(SettingsError, match="would learn the wrong ones"):
        audit(images, labels, architecture="C(3,4)-AP2")
    with pytest.raises(DataError, match="class"):
        audit(images, labels * 0, architecture=SMALL)
    with pytest.raises(DataError, match="but the training images are"):
        audit((images, labels), (images[:, :5], labels), architecture=SMALL)


def test_a_tiny_set_with_the_default_preset():
    assert audit(*mislabelled(5)).images == 5
