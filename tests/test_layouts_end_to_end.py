import shutil

import numpy as np
from pictures import SMALL, striped_set
from PIL import Image

import archc

NAMES = ("flat", "rising", "upright")


def test_the_same_pictures_in_every_layout_give_the_same_predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images, labels = striped_set(30, noise=90)
    for n, (image, label) in enumerate(zip(images, labels, strict=True)):
        for path in (
            f"plain/{NAMES[label]}/{n}",
            f"kaggle/train/{99 - n}",
            f"split/seg_train/seg_train/{NAMES[label]}/{n}",
        ):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(f"{path}.png")
    tables = {
        "kaggle/train.csv": "id,breed\n" + "".join(f"{99 - n},{NAMES[labels[n]]}\n" for n in reversed(range(30))),
        "hot.csv": "file,flat,rising,upright\n"
        + "".join(
            f"kaggle/train/{99 - n}.png,{','.join('01'[int(k == labels[n])] for k in range(3))}\n" for n in range(30)
        ),
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    sources = ["plain", "split", "kaggle", "hot.csv", shutil.make_archive("packed", "gztar", ".", "plain")]
    new = striped_set(12, noise=90, seed=1)[0]
    first, *others = (archc.experiment(f"{SMALL}-Kernel", source).model.predict_proba(new) for source in sources)
    np.testing.assert_allclose(others, [first] * len(others), atol=1e-3)
