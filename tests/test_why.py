import shutil
import subprocess
import sys

import numpy as np
import pytest
from bs4 import BeautifulSoup
from pictures import striped_set
from PIL import Image
from spots import spots

import archc
from archc import why

KERNEL = "Flip-Shift-Wk(3,8)-R2-GP2-Kernel(16)"
NAMES = ["<b onclick=x>", "plain"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("why")
    images, labels = striped_set(44, 2, noise=110)
    for n, (image, label) in enumerate(zip(images, labels, strict=True)):
        path = root / ("new" if n >= 40 else f"set/{NAMES[label]}") / f"{n}&.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return root, archc.experiment(KERNEL, root / "set").model


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "a" / "b" / "c" / "d" / "work")


@pytest.fixture
def model(original):
    return original[1]


def witnesses(reasons):
    return [witness for reason in reasons for witness in reason.support + reason.opposition]


def test_the_answers_are_those_of_predict_with_their_training_images(model, root):
    reasons, said = why(model, root / "new"), model.predictions(root / "new")
    assert [reason.label for reason in reasons] == said.labels.tolist()
    assert [reason.unfamiliar for reason in reasons] == said.unfamiliar.tolist()
    assert [reason.probability for reason in reasons] == pytest.approx(said.probabilities, abs=1e-4)
    for reason in reasons:
        assert [each.label == reason.label for each in reason.support + reason.opposition] == [True] * 4 + [False] * 4
        assert len({witness.path for witness in reason.support}) == 4  # shifted copies are not listed apart
        weights = [witness.weight for witness in reason.support + reason.opposition[::-1]]
        assert weights == sorted(weights, reverse=True) and weights[3] > 0 > weights[4]
    for witness in witnesses(reasons):
        assert (witness.picture == np.asarray(Image.open(root / "set" / witness.path))).all()


def test_the_page_stands_alone_and_keeps_names_as_text(model, root):
    why(model, root / "new", root / "why.html")
    page = BeautifulSoup((root / "why.html").read_text(), "html.parser")
    assert len(page.find_all("section")) == 4 and len(page.find_all("img")) == 4 * (2 + 8)
    assert all(image["src"].startswith("data:") for image in page.find_all("img"))
    assert not page.find_all("script") and not page.find_all(onclick=True)
    assert f"{NAMES[0]}/" in page.text and "40&.png" in page.text


def test_files_that_moved_or_changed_are_given_by_path_alone(model, root):
    moved = shutil.move(root / "set", root / "x" / "y" / "z")
    assert all(each.path and each.picture is None for each in witnesses(why(model, root / "new", root / "why.html")))
    assert "--training-folder" in (root / "why.html").read_text()
    changed = witnesses(why(model, root / "new"))[0].path
    Image.new("RGB", (14, 12)).save(moved / changed)
    found = witnesses(why(model, root / "new", training_folder=moved))
    assert {each.path for each in found if each.picture is None} == {changed}


def test_a_linear_model_says_so_and_still_shows_the_heat_map(tmp_path):
    images, labels = striped_set(40)
    reasons = why(archc.fit("Wk(3,4)-R2-AP2-Ridge", images, labels), images[:2], tmp_path / "why.html")
    assert not witnesses(reasons) and reasons[1].heat.shape == images.shape[1:3]
    assert "its classifier is linear" in (page := (tmp_path / "why.html").read_text())
    assert page.count("<img") == reasons._repr_html_().count("<img") == 4


def test_the_command_writes_the_page_beside_its_usual_output(model, root):
    model.save(root / "model.archc")
    arguments = [sys.executable, "-m", "archc", "predict", root / "model.archc", root / "new" / "40&.png", "--why"]
    done = subprocess.run([*arguments, root / "why.html"], capture_output=True, text=True, check=True)
    assert "40&.png" in done.stdout and (root / "why.html").read_text().count("<img") == 2 + 8


def test_bad_requests(model, root):
    with pytest.raises(archc.SettingsError, match="up to 1,000 images at once, but these are 1,001"):
        why(model, ["unread.png"] * 1001)
    with pytest.raises(archc.SettingsError, match="no folder"):
        why(model, root / "new", training_folder=root / "nowhere")
    reasons = why(model, [b"junk", (root / "new" / "40&.png").read_bytes()], skip_unreadable=True)
    assert [[each.path for each in part] for part in (reasons, reasons.skipped)] == [["image 1"], ["image 0"]]


@pytest.mark.parametrize("task", ["number", "labels"])
def test_other_tasks_have_heat_maps_and_their_own_predictions(task, tmp_path):
    images, numbers, marks = spots(90)
    model = archc.fit("Cut(1,4)-R2-AP2-Ridge", images, numbers if task == "number" else marks, task=task)
    reasons = archc.why(model, images[:3], tmp_path / "why.html")
    assert np.array_equal(reasons.predictions.answers, model.predict(images[:3]))
    assert all(each.label in model.target_names and each.heat.any() for each in reasons.images)
    assert (reasons[0].probability is None) == (task == "number")
