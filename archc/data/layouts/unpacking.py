"""Unpacks an archive into a temporary folder, which lasts as long as the process."""

import atexit
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from archc.data.failures import reading
from archc.data.files.listing import DEEPEST, is_visible
from archc.data.inventory import PassedOver
from archc.support.units import format_bytes

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

MOST_MEMBERS = 5_000_000
MOST_GROWTH = 100  # times the archive's own size
ALWAYS_ALLOWED = 250_000_000  # bytes
_SHARE_OF_FREE_DISK = 0.8


class Unpacked(NamedTuple):
    folder: Path  # with the archive's own name
    passed_over: tuple[PassedOver, ...]


class _Member(NamedTuple):
    name: str
    open: Callable[[], Any] | None  # None for a link or a device
    same_as: str | None = None  # the earlier member of which it is a hard link


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def unpacked(archive: Path) -> Unpacked:
    with reading(archive, "an archive"):
        status = archive.stat()
        return _unpacked(archive.absolute(), status.st_size, status.st_mtime_ns)


@cache
def _unpacked(archive: Path, size: int, _changed: int) -> Unpacked:
    temporary = Path(tempfile.mkdtemp(prefix="archc-"))
    remove = partial(_remove, temporary, os.getpid())
    atexit.register(remove)
    try:
        return _unpack(archive, temporary / archive.name, size)
    except BaseException:
        remove()
        raise


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)


def _unpack(archive: Path, folder: Path, size: int) -> Unpacked:
    """Only plain files are made, so no name can lead out of the folder through a link."""
    from tqdm import tqdm  # importing the data package needs only NumPy

    folder.mkdir()
    check = partial(_check_size, size, shutil.disk_usage(folder).free)
    members = _zip_members(archive, check) if archive.suffix.lower() == ".zip" else _tar_members(archive, check)
    passed_over, made = [], set()
    for member in tqdm(members, "Unpacking", unit="file", delay=1, leave=False, disable=None):
        names = _names_of(member.name)
        if not names or not all(map(is_visible, names)):
            continue
        target = folder.joinpath(*names)
        if target.parent not in made:
            target.parent.mkdir(parents=True, exist_ok=True)
            made.add(target.parent)
        if member.same_as:
            target.hardlink_to(folder.joinpath(*_names_of(member.same_as)))
        elif member.open:
            with member.open() as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)
        else:
            passed_over.append(PassedOver("file", str(target), "links in an archive are not followed"))
    return Unpacked(folder, tuple(passed_over))


def _names_of(name: str) -> tuple[str, ...]:
    path = PureWindowsPath(name)  # which takes both kinds of slash
    if path.anchor or ".." in path.parts or (os.name == "nt" and ":" in name):
        raise ValueError(f"its file {name} would lie outside its own folder")
    if len(path.parts) > DEEPEST:
        raise ValueError(f"it has a file more than {DEEPEST} folders deep")
    return path.parts


def _check_size(packed: int, free: int, members: int, size: int) -> None:
    if members > MOST_MEMBERS:
        raise ValueError(f"it has over {MOST_MEMBERS:,} files, which is the limit; unpack it yourself")
    if size > (most := max(ALWAYS_ALLOWED, MOST_GROWTH * packed)):
        raise ValueError(
            f"it would unpack to over {format_bytes(most)}, the limit for an archive of {format_bytes(packed)}; "
            "if you trust it, unpack it yourself"
        )
    if size > _SHARE_OF_FREE_DISK * free:
        raise ValueError(
            f"it would unpack to {format_bytes(size)} or more, and {tempfile.gettempdir()} has {format_bytes(free)} "
            "free; point TMPDIR at a larger disk"
        )


def _zip_members(archive: Path, check: Callable[[int, int], None]) -> Iterator[_Member]:
    try:  # macOS writes UTF-8 without saying so
        opened = zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        opened = zipfile.ZipFile(archive)
    with opened:
        files = [info for info in opened.infolist() if not info.filename.endswith(("/", "\\"))]
        check(len(files), sum(info.file_size for info in files))  # zipfile reads no more than a member declares
        for info in files:
            if info.flag_bits & 1:
                raise ValueError("it needs a password; unpack it yourself")
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(info.filename, None if is_link else partial(opened.open, info))


def _tar_members(archive: Path, check: Callable[[int, int], None]) -> Iterator[_Member]:
    size = 0
    with tarfile.open(archive) as opened:
        for count, info in enumerate(opened, 1):
            check(count, size := size + info.size)
            if not info.isdir():
                reader = partial(opened.extractfile, info) if info.isreg() else None
                yield _Member(info.name, reader, info.linkname if info.islnk() else None)
