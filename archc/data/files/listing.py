"""Finds image files, and their classes and splits from the folders that hold them."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from archc.data.dataset import SPLIT_BY_WORD
from archc.data.failures import reading
from archc.errors import DataError

HEIF_SUFFIXES = (".heic", ".heif")
_READABLE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", *HEIF_SUFFIXES),
)
# These are listed so that they are reported as unreadable, and do not drop out of a class unnoticed.
_OTHER_PICTURE_SUFFIXES = (".dcm", ".exr", ".jp2", ".jxl", ".psd", ".svg", ".tga")
_JUNK_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
# NUL, the soft hyphen, zero-width spaces and direction marks go. Joiners stay: they change Persian and emoji.
_INVISIBLE = "\0\u00ad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_PLAIN_CHARACTERS = str.maketrans("\u2010\u2011", "--", _INVISIBLE)
_UNLABELED_FOLDERS = ("unlabeled", "unlabelled")


class Entry(NamedTuple):
    path: str
    label: str
    part: str = "train"
    group: int | None = None


def is_image_name(name: str) -> bool:
    return name.lower().endswith(_READABLE_SUFFIXES + _OTHER_PICTURE_SUFFIXES)


def normal_label(text: str) -> str:
    """Names that look the same are one class: macOS spells é as two characters, and pasted text has odd spaces."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_PLAIN_CHARACTERS)).split())


def find_images(folder: Path) -> list[str]:
    """Every image below the folder, in an order that does not depend on the file system."""
    return [path for paths in _images_by_child(folder).values() for path in paths]


def list_folder(root: Path) -> list[Entry]:
    """The images of a folder of class folders, which may lie under train, val and test."""
    folders = _image_folders(root)
    parts = _split_folders(root, folders)
    if not parts:
        return _entries(folders, "train")
    return [entry for part, name in parts.items() for entry in _entries(_image_folders(root / name), part)]


def no_images_error(folder: Path) -> DataError:
    return DataError(f"{folder} holds no images ({' '.join(_READABLE_SUFFIXES)})")


def _entries(folders: dict[str, list[str]], part: str) -> list[Entry]:
    return [Entry(path, normal_label(name), part) for name, paths in folders.items() for path in paths]


def _image_folders(root: Path) -> dict[str, list[str]]:
    children = _images_by_child(root)
    loose = children.pop("")
    if not children and loose:
        raise DataError(
            f"{root} holds images but no class folders; put each class's images in a folder named after it, "
            "or list paths and labels in a CSV file"
        )
    if not children:
        raise no_images_error(root)
    return children


def _split_folders(root: Path, folders: dict[str, list[str]]) -> dict[str, str]:
    """The folder of each split, or nothing if the folders are classes: `train` and `valid` can be either."""
    named = [name for name in folders if name.lower() in SPLIT_BY_WORD]
    others = [name for name in folders if name not in named and name.lower() not in _UNLABELED_FOLDERS]
    parts = {SPLIT_BY_WORD[name.lower()]: name for name in named}
    if not named or (others and "train" not in parts):
        return {}
    if "train" not in parts:
        raise DataError(f"{root} has {named[0]} but no train folder; to use those images, pass {root / named[0]}")
    train = root / parts["train"]
    if others and all(Path(path).parent == train for path in folders[train.name]):
        return {}
    if others and len(named) == 1:
        raise DataError(
            f"cannot tell whether {train} is the training split, or a class like {others[0]}; "
            f"pass {train} if it is the split, and rename it if it is a class"
        )
    if len(parts) < len(named):
        raise DataError(f"{root} has two folders for one split among {', '.join(named)}; merge them")
    return parts


def _images_by_child(root: Path) -> dict[str, list[str]]:
    """The images below each subfolder that has any, and under "" those that lie in `root` itself."""
    files, folders = _scan(root)
    below = {folder.name: list(_walk(folder, (root.resolve(),))) for folder in folders}
    return {"": files} | {name: paths for name, paths in below.items() if paths}


def _walk(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[str]:
    real = folder.resolve()
    if real not in ancestors:  # links are followed, but not round a loop
        files, folders = _scan(folder)
        yield from files
        for child in folders:
            yield from _walk(child, (*ancestors, real))


def _scan(folder: Path) -> tuple[list[str], list[Path]]:
    with reading(folder, "a folder"), os.scandir(folder) as scan:
        visible = [entry for entry in scan if not entry.name.startswith(".") and entry.name not in _JUNK_FOLDERS]
        files = [entry.path for entry in visible if is_image_name(entry.name) and not entry.is_dir()]
        return sorted(files), sorted(folder / entry.name for entry in visible if entry.is_dir())
