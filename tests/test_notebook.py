import numpy as np
import pytest
from bs4 import BeautifulSoup
from pictures import SMALL, striped_set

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
