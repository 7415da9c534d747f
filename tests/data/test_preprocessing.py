import json

import pytest

from archc.data import Preprocessing, read_images
from archc.errors import DataError

RECORD = {"height": 6, "width": 8, "channels": 3, "resize": "pad", "white": 4095}


def test_a_record_survives_json():
    preprocessing = Preprocessing.from_dict(json.loads(json.dumps(RECORD)))
    assert (preprocessing.shape, preprocessing.dtype, preprocessing.to_dict()) == ((6, 8, 3), "uint16", RECORD)


@pytest.mark.parametrize(
    "change",
    [
        {"height": 0},
        {"width": 8.0},
        {"channels": True},
        {"resize": "zoom"},
        {"white": [1]},
        {"gamma": 2},
        {"white": 7},
        {"levels": [0]},
        {"levels": 4},
        {"white_is_assumed": 1},
    ],
)
def test_a_bad_record_is_refused(change):
    with pytest.raises(DataError):
        Preprocessing.from_dict(RECORD | change)


@pytest.mark.parametrize(
    ("dtype", "value_range", "white"),
    [
        ("uint8", None, 255),
        ("uint8", (0, 1), 255),
        ("uint16", None, 65535),
        ("uint16", (0, 4000), 65535),
        ("uint16", (0, 200), 65535),
        ("float32", (-0.01, 1.001), 1),
        ("float32", (0, 5), None),
        ("float32", (0, 0.9), 1),
        ("float64", (0, 250), 255),
        ("float32", (-2, 2), None),
        ("float32", None, None),
    ],
)
def test_the_scale_of_arrays(dtype, value_range, white):
    assert Preprocessing.for_arrays((6, 8, 3), dtype, value_range) == Preprocessing(6, 8, 3, "stretch", white)


@pytest.mark.parametrize(("channels", "dtype", "message"), [(3, "float32", "scale"), (5, "uint8", "1 band, but .* 5")])
def test_files_cannot_stand_in_for_every_array(save, noise, channels, dtype, message):
    with pytest.raises(DataError, match=message):
        read_images(save("a.png", noise(4, 4)), Preprocessing.for_arrays((8, 8, channels), dtype))
