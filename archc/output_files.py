"""Files that the user asked for: checked before the work, and written whole or not at all.

One may replace only plain text or an earlier file of its own kind, and never an input or a read-only file.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from archc.drafts import drafting
from archc.errors import DataError, SettingsError
from archc.file_kinds import Kind, kind_of

Output = Path | tuple[Path | None, Kind] | None  # a path alone will hold text


def check_outputs(
    outputs: Iterable[Output], inputs: Iterable[Path | str | None] = (), encoding: str | None = None
) -> None:
    """Each must be writable, and must not take the place of another, or of a file that the inputs lead to."""
    sources, targets = [Path(source) for source in inputs if source], set()
    for output in outputs:
        path, kind = output if isinstance(output, tuple) else (output, Kind.TEXT)
        if path is None:
            continue
        with _explained(path):
            if path.is_dir():
                raise SettingsError(f"cannot write {path}: it is a folder")
            if _is_special(path):
                continue
            target = os.path.realpath(path)
            if target in targets or (path.exists() and _is_among(path, sources, encoding)):
                raise SettingsError(f"cannot write {path}: this command also uses that file for something else")
            targets.add(target)
            _check_replaceable(path, kind)
            tempfile.TemporaryFile(dir=Path(target).parent).close()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete. Until then, what was there stays."""

    def approve(draft: Path) -> None:
        _check_replaceable(path, kind_of(draft))

    target = Path(os.path.realpath(path))
    with _explained(path), path.open("wb") if _is_special(path) else drafting(target, approve) as file:
        yield file


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def deliver(deliveries: Sequence[Callable[[], None]]) -> None:
    """Each in turn, even after one has failed: a full disk under one must not cost the others their part."""
    with ExitStack() as stack:
        for delivery in reversed(deliveries):
            stack.callback(delivery)


def _check_replaceable(path: Path, kind: Kind) -> None:
    if not path.exists():
        return
    if not path.stat().st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):  # root has access to anything
        raise SettingsError(f"cannot write {path}: it is read-only")
    held = kind_of(path)
    if held is Kind.OTHER or held not in (Kind.TEXT, kind):
        raise SettingsError(f"cannot write {path}: it holds {held.value}; choose another name, or remove it first")


def _is_among(path: Path, sources: Iterable[Path], encoding: str | None) -> bool:
    """Under any name: links lead to the same file."""
    status = path.stat()
    for source in sources:
        for file in _files_of(source, encoding):
            with suppress(OSError, ValueError):  # what cannot be read is reported when it is read
                if os.path.samestat(status, Path(file).stat()):
                    return True
    return False


def _files_of(source: Path, encoding: str | None) -> Iterator[Path | str]:
    from archc.data.files.listing import find_images
    from archc.data.files.table import TABLE_SUFFIXES, list_table
    from archc.data.zarr_store import is_zarr

    yield source
    with suppress(DataError, OSError):
        if source.is_dir():
            yield from source.rglob("*") if is_zarr(source) else find_images(source)
        elif source.suffix.lower() in TABLE_SUFFIXES and source.is_file():
            yield from (entry.path for entry in list_table(source, encoding))


def _is_special(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from error
