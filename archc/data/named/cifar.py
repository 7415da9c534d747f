"""CIFAR-10 and CIFAR-100, in the publisher's binary and Python layouts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from archc.data.dataset import Dataset, Split
from archc.data.failures import reading
from archc.data.named.download import Download
from archc.data.named.members import archive_members, class_names
from archc.data.named.unpickle import as_text, unpickle_record
from archc.errors import DataError

_MIRRORS = ("https://www.cs.toronto.edu/~kriz/", "https://dataset.bj.bcebos.com/cifar/")
_PIXEL_BYTES = 3 * 32 * 32


@dataclass(frozen=True)
class _Layout:
    folder: str
    train: tuple[str, ...]
    test: str
    names: str

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.train, self.test, self.names)


@dataclass(frozen=True)
class Cifar:
    name: str
    archive_stem: str
    python_sha256: str
    binary: _Layout
    python: _Layout
    label_bytes: int  # in a binary record, where the label that counts comes last
    key_prefix: str  # in a pickle

    @property
    def downloads(self) -> tuple[Download, ...]:
        """The Python archive, because only that one has a mirror."""
        return (Download(f"{self.archive_stem}-python.tar.gz", self.python_sha256, _MIRRORS),)

    def read(self, root: Path) -> Dataset | None:
        for place in self._places(root):
            with reading(place, self.name):
                files = _read_files(place, self.binary.files + self.python.files)
            for layout in (self.binary, self.python):
                if layout.train[0] in files:
                    return self._dataset(place, layout, files)
        return None

    def _places(self, root: Path) -> list[Path]:
        python = self.python.folder
        return [
            root / self.binary.folder,
            root / python,
            root / f"{python}-target" / python,  # Keras
            root,
            root / f"{self.archive_stem}-binary.tar.gz",
            root / f"{self.archive_stem}-python.tar.gz",
        ]

    def _dataset(self, place: Path, layout: _Layout, files: dict[str, bytes]) -> Dataset:
        if missing := [name for name in layout.files if name not in files]:
            raise DataError(f"{place} lacks {', '.join(missing)}")
        with reading(place / layout.names, "a list of classes"):
            if layout is self.binary:
                names = files[layout.names].decode().split()
            else:
                names = list(map(as_text, unpickle_record(files[layout.names])[f"{self.key_prefix}label_names"]))
        parse = self._parse_binary if layout is self.binary else self._parse_pickle

        def split(*batches: str) -> Split:
            images, labels = [], []
            for batch in batches:
                with reading(place / batch, f"a batch of {self.name}"):
                    planes, codes = parse(files.pop(batch))
                    images.append(_channels_last(planes, len(codes)))
                labels.append(class_names(codes, names, place / batch))
            return Split(np.concatenate(images), np.concatenate(labels))

        return Dataset(self.name, split(*layout.train), test=split(layout.test))

    def _parse_binary(self, data: bytes) -> tuple[np.ndarray, np.ndarray]:
        record_bytes = self.label_bytes + _PIXEL_BYTES
        if not data or len(data) % record_bytes:
            raise ValueError("it is cut off")
        records = np.frombuffer(data, np.uint8).reshape(-1, record_bytes)
        return records[:, self.label_bytes :], records[:, self.label_bytes - 1]

    def _parse_pickle(self, data: bytes) -> tuple[np.ndarray, np.ndarray]:
        batch = unpickle_record(data)
        return batch["data"], np.array(batch[f"{self.key_prefix}labels"], np.int64)


def _read_files(place: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    if place.is_file():
        return {name: file.read() for name, file in archive_members(place, names)}
    return {name: (place / name).read_bytes() for name in names if (place / name).is_file()}


def _channels_last(planes: np.ndarray, count: int) -> np.ndarray:
    if planes.shape != (count, _PIXEL_BYTES) or planes.dtype != np.uint8:
        raise ValueError(f"its {count} labels do not come with as many 32×32 colour images")
    return np.ascontiguousarray(planes.reshape(count, 3, 32, 32).transpose(0, 2, 3, 1))


_BATCHES = tuple(f"data_batch_{number}" for number in range(1, 6))

TEN = Cifar(
    "cifar10",
    archive_stem="cifar-10",
    python_sha256="6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
    binary=_Layout(
        "cifar-10-batches-bin", tuple(f"{name}.bin" for name in _BATCHES), "test_batch.bin", "batches.meta.txt"
    ),
    python=_Layout("cifar-10-batches-py", _BATCHES, "test_batch", "batches.meta"),
    label_bytes=1,
    key_prefix="",
)
HUNDRED = Cifar(
    "cifar100",
    archive_stem="cifar-100",
    python_sha256="85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7",
    binary=_Layout("cifar-100-binary", ("train.bin",), "test.bin", "fine_label_names.txt"),
    python=_Layout("cifar-100-python", ("train",), "test", "meta"),
    label_bytes=2,
    key_prefix="fine_",
)
