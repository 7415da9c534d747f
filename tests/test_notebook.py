import base64
import io

import numpy as np
import pytest
from bs4 import BeautifulSoup
from pictures import SMALL, striped_set
from PIL import Image

import archc

NAMES = np.array(["<script>", "a&amp;", "c"])
TRAIN, TEST = ((images, NAMES[labels]) for images, labels in (striped_set(60), striped_set(30, seed=1)))


@pytest.fixture(scope="module")
def result():
    return archc.experiment(SMALL, (TRAIN, TEST))


def cells(shown):
    page = BeautifulSoup(shown._repr_html_(), "html.parser")
    assert not page.find("script")
    assert len(repr(shown)) < 200
    return {cell.text for cell in page.find_all(["td", "th", "p"])}


def test_records_show_as_tables(result):
    assert {SMALL, "test accuracy", *NAMES} <= cells(result)
    assert {"test accuracy", "recall", *NAMES} <= cells(result.evaluation)
    assert {SMALL, "Km(3,8)", "10×12×8"} <= cells(archc.explain(SMALL, (12, 14, 3), 3))
    rows = archc.sweep("Km(3,8)-AP{2,50}", (TRAIN, TEST))
    assert {SMALL, "95% interval"} <= cells(rows)
    assert "not fitted" in cells(rows[1])


def picture_of(view):
    source = BeautifulSoup(view._repr_html_(), "html.parser").img["src"]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))))


def test_a_model_shows_its_filters_and_an_images_maps(result):
    model, image = result.model, TEST[0][0]
    assert picture_of(model.show_filters()).shape == (19, 8 * 19, 3)
    first = model.transform(image[None], 0)[0, ..., 0]
    tile = picture_of(model.show_maps(image))[:20:2, :24:2]
    assert tile == pytest.approx(255 * (first - first.min()) / np.ptp(first), abs=1)
    assert model.show_maps(Image.fromarray(image), SMALL).html == model.show_maps(image, SMALL).html
    with pytest.raises(archc.DataError, match="one image"):
        model.show_maps(TEST[0])
