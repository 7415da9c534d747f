import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from archc.data import load
from archc.data.named.unpickle import unpickle_record
from archc.errors import DataError

NAMES = ["plane", "car", "bird"]
BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
CODES = np.arange(12) % 3


@pytest.fixture
def pixels(noise):
    return noise(12, 32, 32, 3)


@pytest.fixture
def planes(pixels):
    return pixels.transpose(0, 3, 1, 2).reshape(12, -1)


@pytest.fixture
def binary(planes, save):
    for name, records in zip(BATCHES, np.split(np.column_stack([CODES, planes]).astype(np.uint8), 6), strict=True):
        save(f"bin/cifar-10-batches-bin/{name}.bin", records.tobytes())
    return save("bin/cifar-10-batches-bin/batches.meta.txt", "\n".join([*NAMES, "\n"]).encode()).parent


@pytest.fixture
def python(planes, save):
    for name, data, codes in zip(BATCHES, np.split(planes, 6), np.split(CODES, 6), strict=True):
        save(f"py/cifar-10-batches-py/{name}", pickle.dumps({b"data": data, b"labels": codes.tolist()}, 4))
    return save("py/cifar-10-batches-py/batches.meta", pickle.dumps({"label_names": NAMES}, 4)).parent


def test_cifar10_in_every_layout(binary, python, pack, pixels):
    places = [binary, binary.parent, python, pack(binary, "any.tgz"), pack(python, "cifar-10-python.tar.gz").parent]
    for place in places:
        dataset = load("cifar10", data_dir=place)
        assert_array_equal(dataset.train.images, pixels[:10])
        assert_array_equal(dataset.test.images, pixels[10:])
        assert (dataset.train.labels[:4].tolist(), dataset.test.labels.tolist()) == ([*NAMES, "plane"], ["car", "bird"])


def test_cifar100_takes_the_fine_labels(planes, pixels, save):
    records = np.column_stack([np.zeros(12), CODES, planes]).astype(np.uint8).tobytes()
    batch = pickle.dumps({"data": planes, "fine_labels": CODES.tolist(), "coarse_labels": [0] * 12}, 5)
    keras = "keras/cifar-100-python-target/cifar-100-python"
    for part in ("train", "test"):
        save(f"cifar-100-binary/{part}.bin", records)
        save(f"{keras}/{part}", batch)
    roots = [
        save("cifar-100-binary/fine_label_names.txt", "\n".join(NAMES).encode()).parents[1],
        save(f"{keras}/meta", pickle.dumps({"fine_label_names": NAMES})).parents[2],
    ]
    for root in roots:
        dataset = load("cifar100", data_dir=root)
        assert dataset.train.labels.tolist() == NAMES * 4
        assert_array_equal(dataset.test.images, pixels)


@pytest.mark.parametrize(
    ("content", "message"),
    [(bytes(4000), "it is cut off"), (b"\x07" + bytes(3072), "has the label 7, but labels run from 0 to 2")],
    ids=["cut", "label"],
)
def test_a_damaged_batch_is_named(binary, content, message):
    (binary / "data_batch_3.bin").write_bytes(content)
    with pytest.raises(DataError, match=f"data_batch_3.bin .*{message}"):
        load("cifar10", data_dir=binary)


def test_a_missing_batch_is_named(binary):
    (binary / "test_batch.bin").unlink()
    with pytest.raises(DataError, match=r"lacks test_batch\.bin"):
        load("cifar10", data_dir=binary)


def test_an_archive_with_a_wrong_checksum_is_refused(binary, pack):
    archive = pack(binary, "cifar-10-binary.tar.gz")
    data = bytearray(archive.read_bytes())
    data[-8] ^= 1
    archive.write_bytes(data)
    with pytest.raises(DataError, match="CRC"):
        load("cifar10", data_dir=archive.parent)


def test_a_pickle_cannot_call_anything(python, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (python / "data_batch_1").write_bytes(pickle.dumps({b"data": MakesFolder()}))
    with pytest.raises(DataError, match="mkdir, and only arrays are allowed"):
        load("cifar10", data_dir=python)
    assert not (tmp_path / "made").exists()


def test_a_pickle_cannot_hold_an_array_of_objects():
    with pytest.raises(pickle.UnpicklingError, match="only integers"):
        unpickle_record(pickle.dumps({"data": np.array([None])}, 4))


def test_a_pickle_as_python_2_wrote_it():
    data = (
        b"\x80\x02}U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x01K\x03\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89U\x03\x01\x80\xfftbs."
    )
    assert unpickle_record(data)["data"].tolist() == [[1, 128, 255]]
