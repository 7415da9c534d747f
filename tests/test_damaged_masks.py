"""A mask that cannot be read stops a fit before it starts."""

import pytest
from pictures import write_folders

import archc
from archc.workflows.trial import Trial


def test_it_is_named_before_any_work_is_done(tmp_path, monkeypatch):
    write_folders(tmp_path / "train", ["good"], 6)
    write_folders(tmp_path / "test", ["good", "cut"], 4, seed=1)
    (tmp_path / "ground_truth" / "cut").mkdir(parents=True)
    for picture in (tmp_path / "test" / "cut").iterdir():
        (tmp_path / "ground_truth" / "cut" / f"{picture.stem}_mask.png").write_text("no picture")
    monkeypatch.delattr(Trial, "run")
    with pytest.raises(archc.DataError, match="as a mask"):
        archc.experiment(None, tmp_path)
