"""Files that the user asked for: written whole or not at all.

One may replace only plain text or an earlier file of its own kind, and never a read-only file.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from archc.errors import SettingsError
from archc.support.drafts import drafting
from archc.support.file_kinds import Kind, kind_of


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete. Until then, what was there stays."""

    def approve(draft: Path) -> None:
        check_replaceable(path, kind_of(draft))

    target = Path(os.path.realpath(path))
    with explained(path), path.open("wb") if is_special(path) else drafting(target, approve) as file:
        yield file


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def check_replaceable(path: Path, kind: Kind) -> None:
    if not path.exists():
        return
    if not path.stat().st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):  # root has access to anything
        raise SettingsError(f"cannot write {path}: it is read-only")
    held = kind_of(path)
    if held is Kind.OTHER or held not in (Kind.TEXT, kind):
        raise SettingsError(f"cannot write {path}: it holds {held.value}; choose another name, or remove it first")


def is_special(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from error
