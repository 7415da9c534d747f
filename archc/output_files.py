"""Files that the user asked for: checked before the work, and written whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from archc.errors import SettingsError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None] = ()) -> None:
    """Each must be writable, and must not take the place of an input or of another."""
    taken = {os.path.realpath(path) for path in inputs if path and os.path.isfile(path)}  # noqa: PTH113 (never raises)
    for path in filter(None, outputs):
        with _explained(path):
            if path.is_dir():
                raise SettingsError(f"cannot write {path}: it is a folder")
            if _is_special(path):
                continue
            if (target := os.path.realpath(path)) in taken:
                raise SettingsError(f"cannot write {path}: this command also uses that file for something else")
            taken.add(target)
            tempfile.TemporaryFile(dir=Path(target).parent).close()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is complete. Until then, what was there stays."""
    if _is_special(path):
        with _explained(path), path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with _explained(path):
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def _is_special(path: Path) -> bool:
    """Such as a pipe or /dev/stdout, which must be written to and not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from error
