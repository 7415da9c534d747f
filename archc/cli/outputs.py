"""A command's output files: checked before the work, and each delivered whatever happens to the others."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from archc.errors import DataError, SettingsError
from archc.support.file_kinds import Kind
from archc.support.output_files import check_replaceable, explained, is_special

Output = Path | tuple[Path | None, Kind] | None  # a path alone will hold text
Input = Path | str | Callable[[], Any] | None  # or what finds the data, when its files are needed


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Input] = (), /, **options: Any) -> None:
    """Each must be writable, and must not take the place of another, or of a file that the inputs lead to.

    Of the command's `options`, those that name data are inputs too.
    """
    sources, targets = [source for source in (*inputs, options.get("data"), options.get("unlabeled")) if source], set()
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
            if target in targets or (path.exists() and _is_among(path, sources)):
                raise SettingsError(f"cannot write {path}: this command also uses that file for something else")
            targets.add(target)
            check_replaceable(path, kind)
            tempfile.TemporaryFile(dir=Path(target).parent).close()


def with_data_found(options: dict[str, Any], outputs: Iterable[Output], inputs: Iterable[Input] = ()) -> dict[str, Any]:
    """Checks the outputs, and gives the command's options with its data listed, which is done only once."""
    from archc.data import LAYOUT_OPTIONS, TASK_OPTIONS, find

    layout = {name: options.get(name) for name in (*LAYOUT_OPTIONS, *TASK_OPTIONS)}
    found = cache(partial(find, options["data"], **layout))
    check_outputs(outputs, [*inputs, found, options.get("unlabeled")])
    return {name: value for name, value in options.items() if name not in layout} | {"data": found()}


def deliver(deliveries: Sequence[Callable[[], None]]) -> None:
    """Each in turn, even after one has failed: a full disk under one must not cost the others their part."""
    with ExitStack() as stack:
        for delivery in reversed(deliveries):
            stack.callback(delivery)


def _is_among(path: Path, sources: Iterable[Any]) -> bool:
    """Under any name: links lead to the same file."""
    status = path.stat()
    for source in sources:
        for file in _files_of(source):
            with suppress(OSError, ValueError):  # what cannot be read is reported when it is read
                if os.path.samestat(status, Path(file).stat()):
                    return True
    return False


def _files_of(source: Any) -> Iterator[Path | str]:
    from archc.data import find
    from archc.data.files.listing import find_images
    from archc.data.zarr_store import is_zarr

    with suppress(DataError, OSError):
        if callable(source):
            yield from source().files
        elif Path(source).is_dir() and not is_zarr(Path(source)):
            yield from find_images(Path(source))
        else:
            yield source
            yield from find(source).files
