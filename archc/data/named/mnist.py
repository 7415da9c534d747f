"""MNIST and Fashion-MNIST: four IDX files each, which have the same names in both sets."""

import gzip
import math
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from archc.data.dataset import Dataset, Split
from archc.data.failures import reading
from archc.data.named.download import Download
from archc.data.named.members import class_names
from archc.data.npz import read_npz
from archc.errors import DataError

_TRAIN_IMAGES, _TRAIN_LABELS, _TEST_IMAGES, _TEST_LABELS = _FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
_UNSIGNED_BYTES = b"\0\0\x08"


@dataclass(frozen=True)
class Mnist:
    name: str
    torchvision_folder: str
    classes: tuple[int | str, ...]
    first_labels: tuple[int, ...]  # of the training split; these tell the two sets apart
    mirrors: tuple[str, ...]
    sha256s: tuple[str, ...]

    @property
    def downloads(self) -> tuple[Download, ...]:
        return tuple(
            Download(f"{name}.gz", sha256, self.mirrors) for name, sha256 in zip(_FILES, self.sha256s, strict=True)
        )

    def read(self, root: Path) -> Dataset | None:
        torchvision = root / self.torchvision_folder
        other = FASHION if self is DIGITS else DIGITS
        for folder in (torchvision / "raw", torchvision, root / self.name, root / "raw", root):
            if _find(folder, _TRAIN_LABELS) and not other._owns(folder):
                train = self._split(folder, _TRAIN_IMAGES, _TRAIN_LABELS)
                return Dataset(self.name, train, test=self._split(folder, _TEST_IMAGES, _TEST_LABELS))
        if self is DIGITS and (keras := root / "mnist.npz").is_file():
            return read_npz(keras, self.name)
        if any(_find(folder, _TRAIN_LABELS) for folder in (root, root / "raw")):
            raise DataError(f"the files in {root} are {other.name}, not {self.name}; both sets use the same names")
        return None

    def _owns(self, folder: Path) -> bool:
        labels = _read_idx(_require(folder, _TRAIN_LABELS), ())
        as_torchvision = folder.resolve().parts[-2:] == (self.torchvision_folder, "raw")
        return as_torchvision or tuple(labels[: len(self.first_labels)]) == self.first_labels

    def _split(self, folder: Path, images_name: str, labels_name: str) -> Split:
        images_path, labels_path = _require(folder, images_name), _require(folder, labels_name)
        images, codes = _read_idx(images_path, (28, 28)), _read_idx(labels_path, ())
        if len(images) != len(codes):
            raise DataError(f"{images_path} has {len(images):,} images, but {labels_path} has {len(codes):,} labels")
        return Split(images[..., np.newaxis], class_names(codes, self.classes, labels_path))


def _find(folder: Path, name: str) -> Path | None:
    # The last spelling is the name stored inside MNIST's .gz files, which some tools unpack them to.
    spellings = (name, f"{name}.gz", name.replace("-idx", ".idx"))
    return next((folder / spelling for spelling in spellings if (folder / spelling).is_file()), None)


def _require(folder: Path, name: str) -> Path:
    if path := _find(folder, name):
        return path
    raise DataError(f"{folder} lacks {name}.gz")


def _read_idx(path: Path, item_shape: tuple[int, ...]) -> np.ndarray:
    header = struct.Struct(f">3sB{1 + len(item_shape)}I")
    with reading(path, "an IDX file"):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        kind, axes, count, *sizes = header.unpack_from(data)
        if (kind, axes, tuple(sizes)) != (_UNSIGNED_BYTES, 1 + len(item_shape), item_shape) or not count:
            raise ValueError(f"its header is not that of {'28×28 images' if item_shape else 'labels'}")
        if len(data) != header.size + count * math.prod(item_shape):
            raise ValueError(f"its length does not match the {count:,} items in its header")
    return np.frombuffer(data, np.uint8, offset=header.size).reshape(count, *item_shape).copy()


DIGITS = Mnist(
    "mnist",
    torchvision_folder="MNIST",
    classes=tuple(range(10)),
    first_labels=(5, 0, 4, 1, 9, 2, 1, 3, 1, 4),
    mirrors=("https://ossci-datasets.s3.amazonaws.com/mnist/", "https://storage.googleapis.com/cvdf-datasets/mnist/"),
    sha256s=(
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
)
FASHION = Mnist(
    "fashion-mnist",
    torchvision_folder="FashionMNIST",
    classes=("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    first_labels=(9, 0, 0, 3, 0, 2, 7, 2, 5, 5),
    mirrors=(
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
    ),
    sha256s=(
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
)
