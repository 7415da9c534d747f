import base64
import io
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from pictures import SMALL, run, striped_set, write_folders
from PIL import Image

import archc
from archc.data import Dataset, Split
from archc.heads.learning_curve import CurvePoint

NETWORK = "Km(3,8)-AP(3,2)-C(2,6)-R2-AP2"
KERNEL = "Wk(3,8)-R2-AP1-Kernel(8)"
NAMES = ["<script>alert(1)", '"><img src=x onerror=alert(1)>', "a&amp;猫"]
SVG = "{http://www.w3.org/2000/svg}"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def pictures(self):
        images = (attributes for tag, attributes in self.tags if tag == "img")
        return {
            image["alt"]: np.asarray(Image.open(io.BytesIO(base64.b64decode(image["src"].partition(",")[2]))))
            for image in images
        }


def page_of(result, folder):
    archc.write_report(folder / "report.html", result)
    return (folder / "report.html").read_text("utf-8")


def test_the_report_of_mislabelled_pictures(tmp_path):
    write_folders(tmp_path / "photos", NAMES, 30)
    run("fit", NETWORK, "--data", tmp_path / "photos", "--out", tmp_path / "model", "--report", tmp_path / "fit.html")
    wrong = (tmp_path / "photos" / NAMES[0] / "000.png").rename(tmp_path / "photos" / NAMES[1] / "<i>.png")
    run("eval", tmp_path / "model", "--data", tmp_path / "photos", "--report", tmp_path / "eval.html")
    page = Page(tmp_path / "eval.html")
    headings = {"Network", "First filters", "Eigenvalues", "Classes", "Time by layer"}
    assert {*headings, *NAMES, f"{NAMES[1]}/<i>.png", "10×12×8", "Km(3,8)-AP(3,2)-C(2,6)"} <= set(page.texts)
    assert any(text.startswith("96.67%") for text in page.texts)
    assert not {"script", "link", "i"} & {tag for tag, _ in page.tags}
    assert not {"href", "onerror"} & {name for _, attributes in page.tags for name in attributes}
    pictures = page.pictures()
    assert list(pictures) == [str(wrong), f"heat map of {wrong}", "filters of Km(3,8)"]
    assert pictures["filters of Km(3,8)"].shape == (19, 8 * 19, 3)
    assert pictures[str(wrong)] == pytest.approx(np.asarray(Image.open(wrong)), abs=5)
    assert "To fit" in Page(tmp_path / "fit.html").texts


def test_the_report_leads_with_what_to_decide(tmp_path):
    write_folders(tmp_path / "set", ["a", "b"], 120)
    for number in (0, 2):
        (tmp_path / "set" / "a" / f"{number:03}.png").rename(tmp_path / "set" / "b" / f"wrong{number}.png")
    (tmp_path / "set" / "a" / "cut.png").write_bytes(b"")
    run("fit", KERNEL, "--data", tmp_path / "set", "--skip-unreadable", "--report", tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    sections = {section.h2.text: section for section in page.find_all("section")}
    order = ["Data", "Score", "What to do next", "Curves", "Classes", "Mistakes", "Suspect labels", "Network"]
    assert (page.h1.text, list(sections)) == ("A classifier of 2 classes, on set", order)
    assert "a (58), b (62)" in sections["Data"].text
    assert "cut.png" in sections["Data"].text
    assert "51.7% by always answering b" in sections["Score"].text
    assert all(words in sections["What to do next"].text for words in ("weakest", "2 suspect labels", "More labels"))
    assert {name.text for name in sections["Suspect labels"].find_all("small")} == {"b/wrong0.png", "b/wrong2.png"}
    curves = [title.text for title in sections["Curves"].find_all("title")]
    assert curves == ["ROC curve", "Precision and recall", "Learning curve"]


@pytest.mark.parametrize(
    ("scores", "advice"), [((0.7, 0.75, 0.8), "should still help"), ((0.8, 0.81, 0.8), "will help little")]
)
def test_the_learning_curve_says_whether_to_label_more(scores, advice, tmp_path):
    result = archc.experiment(SMALL, (striped_set(30), striped_set(30, seed=1)))
    result = replace(result, learning_curve=list(map(CurvePoint, (100, 200, 400), scores, scores)))
    assert advice in page_of(result, tmp_path)


def test_a_model_that_only_guesses_is_called_so(tmp_path):
    images, labels = striped_set(90, noise=1e5)
    result = archc.experiment(SMALL, ((images, labels), striped_set(150, noise=1e5, seed=1)))
    assert "Do not use this model yet" in page_of(result, tmp_path)


def test_many_classes_of_many_channels(tmp_path):
    split = Split(np.random.default_rng(0).normal(size=(120, 4, 4, 5)), np.arange(120) % 40)
    result = archc.experiment("Flip-C(2,4)-R-Kernel(8)", Dataset("noise", split.take(range(80)), test=split))
    archc.write_report(tmp_path / "report.html", result.model, result.evaluation)
    pictures = Page(tmp_path / "report.html").pictures()
    assert (pictures["confusion matrix"].shape, sum("heat map" in name for name in pictures)) == ((40, 40, 3), 12)


@pytest.mark.parametrize("architecture", ["Logit", "C(3,4)-AP2"])
def test_a_model_of_blank_images_without_an_evaluation(architecture, tmp_path):
    images, labels = striped_set(12)
    archc.write_report(tmp_path / "report.html", archc.fit(architecture, 0 * images, labels))
    assert {"Network", "Classes"} & set(Page(tmp_path / "report.html").texts) == {"Network"}


def labels_of(drawing):
    return [text.text for text in ElementTree.fromstring(drawing).iter(f"{SVG}text")]


def test_explain_draws_shapes(tmp_path):
    command = ["explain", "Km(5,8)-AP2-Ridge", "--input", "32x20x3", "--svg"]
    drawing = run(*command).stdout
    assert labels_of(drawing) == ["images", "32×20×3", "Km(5,8)", "28×16×8", "AP2", "2×2×8", "Ridge", "10 classes"]
    run(*command, tmp_path / "network.svg")
    assert (tmp_path / "network.svg").read_text("utf-8") == drawing.strip()


def test_svg_does_not_take_the_string_for_its_file():
    assert "put --svg last" in run("explain", "--svg", "AP2", "--input", "8x8", status=2).stderr


def test_a_notebook_draws_shared_layers_once_and_apart():
    drawing = archc.parse("Flip-Wk(3,8)-Tap-Tap(GP2)-R2-AP2 + Wk(3,8)-R2-MP2 + C(2,4)-AP1(*)")._repr_svg_()
    expected = ["images + Flip", "Wk(3,8)", "GP2", "R2", "AP2", "MP2", "C(2,4)", "AP1", "(*)", "at each C", "Logit"]
    assert sorted(labels_of(drawing)) == sorted(expected)
    frames = ElementTree.fromstring(drawing).findall(f"{SVG}g/{SVG}rect")
    boxes = [[int(frame.get(key)) for key in ("y", "x", "width")] for frame in frames]
    assert all(a[0] != b[0] or a[1] + a[2] < b[1] for a, b in combinations(sorted(boxes), 2))
