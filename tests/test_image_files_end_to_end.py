"""Files whose class shows only in what a plain reader loses: through a fit, a saved model and its predictions."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from pictures import SMALL, striped_set
from PIL import Image

import archc


def last_band(bands, library):
    def write(path, grey, rng):
        cube = np.dstack([rng.integers(0, 900, (*grey.shape, bands - 1)), grey * 10.0]).astype("u2")
        library.imwrite(path.with_suffix(".tif"), cube, photometric="minisblack", planarconfig="contig")

    return write


def floating_point(path, grey, rng):
    values = np.where(rng.random(grey.shape) < 0.02, np.nan, grey / 10 - 5)
    Image.fromarray(values.astype("f4")).save(path.with_suffix(".tif"))


def damaged_exif(path, grey, rng):
    Image.fromarray(grey).save(path.with_suffix(".png"), exif=b"Exif\0\0not exif at all")


def dicom_without_suffix(path, grey, rng):
    pydicom = pytest.importorskip("pydicom")
    record, intercept = pydicom.Dataset(), int(rng.integers(-2000, -1000))
    record.SOPClassUID, record.PatientID = pydicom.uid.CTImageStorage, str(rng.integers(12))
    record.RescaleSlope, record.RescaleIntercept = 1, intercept
    record.set_pixel_data((grey.astype(int) - 500 - intercept).astype("u2"), "MONOCHROME2", 12)
    record.save_as(path, enforce_file_format=True)


@pytest.mark.parametrize(
    ("write", "channels"),
    [
        (last_band(4, imagecodecs), 4),
        (last_band(13, tifffile), 13),
        (floating_point, 1),
        (damaged_exif, 1),
        (dicom_without_suffix, 1),
    ],
)
def test_a_saved_model_reads_what_it_was_fitted_on(tmp_path, write, channels):
    (images, labels), rng = striped_set(100, 2), np.random.default_rng(0)
    for n, (image, label) in enumerate(zip(images, labels, strict=True)):
        folder = tmp_path / "set" / ("train" if n < 80 else "test") / str(label)
        folder.mkdir(parents=True, exist_ok=True)
        write(folder / str(n), image.mean(2).astype("u1"), rng)
    result = archc.experiment(SMALL, tmp_path / "set")
    assert result.accuracy >= 0.95 and result.model.input_shape.channels == channels
    result.model.save(tmp_path / "model.archc")
    assert np.mean(archc.load(tmp_path / "model.archc").predict(tmp_path / "set" / "test" / "1") == "1") >= 0.9
