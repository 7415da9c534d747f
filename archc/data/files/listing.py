"""Finds the image files below a folder."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from archc.data.failures import reading
from archc.data.files.suffixes import READABLE_SUFFIXES, is_image_file
from archc.errors import DataError

DEEPEST = 100  # folders within folders
_JUNK_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
# NUL, the soft hyphen, zero-width spaces and direction marks go. Joiners stay: they change Persian and emoji.
_INVISIBLE = "\0\u00ad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_PLAIN_CHARACTERS = str.maketrans("\u2010\u2011", "--", _INVISIBLE)


class Entry(NamedTuple):
    path: str
    label: str
    part: str = "train"
    group: int | None = None
    target: tuple[float, ...] | tuple[str, ...] = ()  # its numbers or its labels, in the place of one `label`
    mask: str | None = None


def normal_label(text: str) -> str:
    """Names that look the same are one class: macOS spells é as two characters, and pasted text has odd spaces."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_PLAIN_CHARACTERS)).split())


@dataclass(frozen=True, eq=False)
class Folder:
    """What lies in a folder, in an order that does not depend on the file system."""

    path: Path
    images: list[str]
    others: list[str]  # the names of its other files
    children: dict[str, "Folder"]

    @cached_property
    def count(self) -> int:
        """Of the images in it and below it."""
        return len(self.images) + sum(child.count for child in self.children.values())

    @cached_property
    def filled(self) -> dict[str, "Folder"]:
        """The children with images."""
        return {name: child for name, child in self.children.items() if child.count}

    def walk(self) -> Iterator["Folder"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def all_images(self) -> list[str]:
        return [path for folder in self.walk() for path in folder.images]


def scan(path: Path, ancestors: tuple[Path, ...] = ()) -> Folder:
    """The folder and all below it. Links are followed, but not round a loop."""
    if len(ancestors) > DEEPEST:
        raise DataError(f"{path} lies more than {DEEPEST} folders deep")
    real = ancestors[-1] / path.name if ancestors and not path.is_symlink() else path.resolve()
    if real in ancestors:
        return Folder(path, [], [], {})
    with reading(path, "a folder"):
        files, folders = names_in(path)
    start, images, others = prefix_of(path), [], []
    for name in sorted(files):
        if is_visible(name) and is_image_file(name, start + name):
            images.append(start + name)
        elif is_visible(name):
            others.append(name)
    children = {name: scan(path / name, (*ancestors, real)) for name in sorted(folders) if is_visible(name)}
    return Folder(path, images, others, children)


def names_in(folder: Path) -> tuple[list[str], list[str]]:
    """Those of its files, and those of its folders."""
    files: list[str] = []
    folders: list[str] = []
    with os.scandir(folder) as entries:
        for entry in entries:
            (folders if entry.is_dir() else files).append(entry.name)
    return files, folders


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _JUNK_FOLDERS


def prefix_of(folder: Path) -> str:
    """What goes before a name to make its path, which is ten times as quick as making a Path."""
    return str(folder / "x")[:-1]


def find_images(folder: Path) -> list[str]:
    return scan(folder).all_images()


def no_images_error(folder: Path) -> DataError:
    return DataError(f"{folder} holds no images ({' '.join(READABLE_SUFFIXES)})")
