"""A fit and a model take pictures as programs hold them, and read them as they read a folder's files."""

import io

import numpy as np
import pytest
from pictures import write_folders
from PIL import Image

import archc

TEXT = "Size(72)-Km(3,8)-AP2"  # which reads more pixels than files usually keep
FORMS = {
    "path": lambda path: path,
    "text": str,
    "pillow": Image.open,
    "bytes": lambda path: path.read_bytes(),
    "file": lambda path: io.BytesIO(path.read_bytes()),
    "array": lambda path: np.asarray(Image.open(path)),
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    root = tmp_path_factory.mktemp("pictures")
    write_folders(root / "train", "ab", 12, shape=(90, 100, 3))
    write_folders(root / "test", "ab", 4, shape=(150, 110, 3))
    return root, archc.experiment(TEXT, root / "train", cache=False).model


@pytest.mark.parametrize("form", FORMS)
def test_a_model_reads_them_as_files(form, fitted):
    root, model = fitted
    paths = sorted(root.glob("test/*/*"))
    expected, pictures = archc.predict_files(model, paths), list(map(FORMS[form], paths))
    assert np.array_equal(model.predict_proba(pictures).max(1), expected.probabilities[:, 0])
    assert model.score(pictures, expected.labels[:, 0]) == 1
    one = pictures[:1] if form == "array" else pictures[0]
    assert np.array_equal(model.transform(one), model.transform(paths)[:1])


@pytest.mark.parametrize("form", ["path", "pillow", "bytes"])
def test_a_fit_on_them_is_that_on_their_folder(form, fitted):
    root, model = fitted
    paths = sorted(root.glob("train/*/*"))
    other = archc.fit(TEXT, map(FORMS[form], paths), [path.parent.name for path in paths])
    assert other.preprocessing == model.preprocessing
    assert np.array_equal(other.predict_proba(root / "test"), model.predict_proba(root / "test"))
