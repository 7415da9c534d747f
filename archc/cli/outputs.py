"""A command's output files: checked before the work, and each delivered whatever happens to the others."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from archc.errors import DataError, SettingsError
from archc.support.file_kinds import Kind
from archc.support.output_files import check_replaceable, explained, is_special

Output = Path | tuple[Path | None, Kind] | None  # a path alone will hold text


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Path | str | None] = (), /, **options: Any) -> None:
    """Each must be writable, and must not take the place of another, or of a file that the inputs lead to.

    The `options` are the command's, of which those of the data count.
    """
    given = *inputs, options.get("data"), options.get("unlabeled")
    sources, targets = [Path(source) for source in given if source], set()
    for output in outputs:
        path, kind = output if isinstance(output, tuple) else (output, Kind.TEXT)
        if path is None:
            continue
        with explained(path):
            if path.is_dir():
                raise SettingsError(f"cannot write {path}: it is a folder")
            if is_special(path):
                continue
            target = os.path.realpath(path)
            if target in targets or (path.exists() and _is_among(path, sources, options)):
                raise SettingsError(f"cannot write {path}: this command also uses that file for something else")
            targets.add(target)
            check_replaceable(path, kind)
            tempfile.TemporaryFile(dir=Path(target).parent).close()


def deliver(deliveries: Sequence[Callable[[], None]]) -> None:
    """Each in turn, even after one has failed: a full disk under one must not cost the others their part."""
    with ExitStack() as stack:
        for delivery in reversed(deliveries):
            stack.callback(delivery)


def _is_among(path: Path, sources: Iterable[Path], options: dict[str, Any]) -> bool:
    """Under any name: links lead to the same file."""
    status = path.stat()
    for source in sources:
        for file in _files_of(source, options):
            with suppress(OSError, ValueError):  # what cannot be read is reported when it is read
                if os.path.samestat(status, Path(file).stat()):
                    return True
    return False


def _files_of(source: Path, options: dict[str, Any]) -> Iterator[Path | str]:
    from archc.data.files.listing import find_images
    from archc.data.layout import LAYOUT_OPTIONS
    from archc.data.sources import files_of
    from archc.data.zarr_store import is_zarr

    yield source
    with suppress(DataError, OSError):
        if source.is_dir():
            yield from source.rglob("*") if is_zarr(source) else find_images(source)
    with suppress(DataError, OSError):
        yield from files_of(source, **{name: options.get(name) for name in LAYOUT_OPTIONS})
