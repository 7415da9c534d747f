"""STL-10, whose 3 GB of images stay on disk."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from archc.data.dataset import Dataset, Split
from archc.data.failures import reading
from archc.data.images import FileImages
from archc.data.named.download import Download, download_folder
from archc.data.named.members import archive_members, class_names
from archc.errors import DataError
from archc.support.drafts import unwinding_when_stopped

_ARCHIVE = Download(
    "stl10_binary.tar.gz",
    "f31fd99273a1acb8609c8db427cebb1de3f71de77758cdc0e22956e1289b9866",
    ("https://cs.stanford.edu/~acoates/stl10/", "http://ai.stanford.edu/~acoates/stl10/"),
)
DOWNLOADS = (_ARCHIVE,)

_CLASSES = ("airplane", "bird", "car", "cat", "deer", "dog", "horse", "monkey", "ship", "truck")
_FOLDS = "fold_indices.txt"
_UNLABELED = "unlabeled_X.bin"
_REQUIRED = ("train_X.bin", "train_y.bin", "test_X.bin", "test_y.bin", _FOLDS)


def read(root: Path) -> Dataset | None:
    for folder in (root / "stl10_binary", root):
        if any((folder / name).is_file() for name in _REQUIRED):
            return _read_folder(folder)
    archive = root if root.is_file() else root / _ARCHIVE.name
    return _read_folder(_unpacked(archive)) if archive.is_file() else None


def _read_folder(folder: Path) -> Dataset:
    _check_complete(folder, folder)
    with reading(folder, "stl10"):
        train, test = _split(folder, "train"), _split(folder, "test")
        unlabeled = _images(folder / _UNLABELED) if (folder / _UNLABELED).is_file() else None
        return Dataset("stl10", train, test=test, unlabeled=unlabeled, folds=_folds(folder / _FOLDS, len(train)))


def _check_complete(folder: Path, origin: Path) -> None:
    if missing := [name for name in _REQUIRED if not (folder / name).is_file()]:
        raise DataError(f"{origin} lacks {', '.join(missing)}")


def _images(path: Path) -> FileImages:
    return FileImages(path, (3, 96, 96), axes=(0, 3, 2, 1))  # colour planes, each stored column by column


def _split(folder: Path, part: str) -> Split:
    images, labels_path = _images(folder / f"{part}_X.bin"), folder / f"{part}_y.bin"
    codes = np.fromfile(labels_path, np.uint8)
    if len(codes) != len(images):
        raise DataError(f"{labels_path} has {len(codes):,} labels, but {part}_X.bin has {len(images):,} images")
    return Split(images, class_names(codes, _CLASSES, labels_path, first_code=1))


def _folds(path: Path, train_count: int) -> tuple[np.ndarray, ...]:
    with reading(path, "a list of folds"):
        rows = np.array([line.split() for line in path.read_text("ascii").strip().splitlines()], np.int64)
        if not rows.size or rows.min() < 0 or rows.max() >= train_count:
            raise ValueError(f"each line must list training images, numbered from 0 to {train_count - 1}")
    return tuple(np.sort(rows))


def _unpacked(archive: Path) -> Path:
    """The archive's files in the cache, since a gzip stream cannot be read on demand. They appear all at once."""
    status = archive.stat()
    identity = hashlib.sha256(os.fsencode(f"{archive.resolve()} {status.st_size} {status.st_mtime_ns}"))
    folder = download_folder("stl10") / f"unpacked-{identity.hexdigest()[:16]}"
    if folder.is_dir():
        return folder
    with reading(archive, f"an archive to unpack into {folder.parent}"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with unwinding_when_stopped(), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, folder.name)
            partial.mkdir()
            for name, member in archive_members(archive, (*_REQUIRED, _UNLABELED)):
                with (partial / name).open("wb") as file:
                    shutil.copyfileobj(member, file)
            _check_complete(partial, archive)
            if not folder.is_dir():  # another process may have been quicker
                partial.rename(folder)
    return folder
