import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from archc.data import Preprocessing, load, read_images
from archc.data.files.pictures import read_pictures
from archc.data.files.suffixes import is_image_file
from archc.errors import DataError

pydicom = pytest.importorskip("pydicom")


@pytest.fixture
def write(tmp_path):
    def written(pixels, name="a/1.dcm", photometric="MONOCHROME2", bits=None, compression=None, **elements):
        record = pydicom.Dataset()
        record.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
        record.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
        record.update(elements)
        if compression:
            record.compress(compression)
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        record.save_as(path, enforce_file_format=True)
        return path

    return written


def pixels_of(path):
    return load(path.parents[1]).train.images[:]


def test_slope_and_intercept_put_files_on_one_scale(write, noise):
    units = 2 * noise(6, 8).astype(np.int16) - 300
    write(units)
    write((units + 1024).astype(np.uint16), "a/2.dcm", bits=12, RescaleSlope=1, RescaleIntercept=-1024)
    write(((units + 300) // 2).astype(np.uint8), "a/3.dcm", RescaleSlope=2, RescaleIntercept=-300)
    scale, group = pydicom.Dataset(), pydicom.Dataset()
    scale.RescaleSlope, scale.RescaleIntercept, group.PixelValueTransformationSequence = 0.5, 0, [scale]
    write(np.stack([2 * units, 0 * units]), "a/4.dcm", SharedFunctionalGroupsSequence=[group])
    turned = (4095 - (units + 1024)).astype(np.uint16)
    path = write(turned, "a/5.dcm", "MONOCHROME1", 12, RescaleSlope=1, RescaleIntercept=-1024)
    assert_array_equal(pixels_of(path)[..., 0], [units] * 5)


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_monochrome1_is_turned_over(write, noise, bits):
    white = 2**bits - 1
    picture = noise(6, 8, white=white)
    write(picture, bits=bits, compression=pydicom.uid.RLELossless)
    path = write(white - picture, "a/2.dcm", "MONOCHROME1", bits, RescaleSlope=1, RescaleIntercept=0)
    assert_array_equal(pixels_of(path)[..., 0], np.array([picture] * 2), strict=True)


@pytest.mark.parametrize(("modality", "expected"), [("DX", [16383, 4095]), ("MR", [4095, 4095])])
def test_depths_are_evened_out_unless_the_values_are_quantities(write, modality, expected):
    for bits in 12, 14:
        path = write(np.full((4, 4), 4095, np.uint16), f"a/{bits}.dcm", bits=bits, Modality=modality)
    assert pixels_of(path)[:, 0, 0, 0].tolist() == expected


def test_colour(write, noise):
    picture = noise(6, 8, 3)
    write(picture, photometric="RGB")
    path = write(pydicom.pixels.convert_color_space(picture, "RGB", "YBR_FULL"), "a/2.dcm", "YBR_FULL")
    assert_allclose(pixels_of(path), [picture] * 2, atol=2)


def test_a_palette(write):
    tables = {}
    for colour, ends in {"Red": [0, 65535], "Green": [65535, 0], "Blue": [0, 32768]}.items():
        tables[f"{colour}PaletteColorLookupTableDescriptor"] = [2, 0, 16]
        tables[f"{colour}PaletteColorLookupTableData"] = np.array(ends, "<u2").tobytes()
    path = write(np.array([[0, 1]], np.uint8), photometric="PALETTE COLOR", **tables)
    assert pixels_of(path)[0, 0].tolist() == [[0, 255, 0], [255, 0, 128]]


@pytest.mark.parametrize(
    ("patients", "groups"), [(["p", "q", "p", "", ""], [0, 1, 0, 2, 3]), (["anonymous"] * 3, None), (["", ""], None)]
)
def test_a_patient_is_a_group(write, noise, patients, groups):
    paths = [write(noise(4, 4), f"a/{n}.dcm", PatientID=name) for n, name in enumerate(patients)]
    assert_array_equal(load(paths[0].parents[1]).train.groups, groups)


def test_files_are_known_without_a_suffix_or_a_preamble(write, save, noise):
    picture = noise(6, 8)
    paths = [write(picture, name) for name in ("IM0001", "1.2.840.113", "DICOMDIR")] + [save("README", b"words")]
    assert [is_image_file(path.name, str(path)) for path in paths] == [True, True, False, False]
    record = pydicom.dcmread(paths[0])
    record.preamble, record.file_meta = None, pydicom.dataset.FileMetaDataset()
    pydicom.dcmwrite(bare := paths[0].with_name("bare.dcm"), pydicom.Dataset(record), implicit_vr=True)
    images = read_pictures([*paths[:2], paths[0].read_bytes(), bare], Preprocessing(6, 8, 1))
    assert_array_equal(images[:][..., 0], [picture] * 4)


def test_without_the_extra_the_install_command_is_named(write, noise, monkeypatch):
    path = write(noise(4, 4))
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(DataError, match=r'1\.dcm: .*pip install "\.\[dicom\]"'):
        read_images(path, Preprocessing(4, 4, 1))
