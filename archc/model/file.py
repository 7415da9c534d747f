"""A model as one file: an uncompressed .npz archive of plain arrays, one of which is a JSON header."""

import io
import json
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.npyio import NpzFile

from archc.data.failures import reason
from archc.errors import ModelFileError, SettingsError
from archc.model.contents import contents_of, model_from
from archc.model.parts import ModelParts
from archc.support.arguments import shown
from archc.support.output_files import replacing

FORMAT, VERSION = "archc model", 3
_ZIP_START = b"PK\x03\x04"
_LARGEST_HEADER = 1 << 20
_FOREIGN = "it is not an archc model"


def write_model(model: ModelParts, target: Any) -> None:
    """To a path or a binary file."""
    facts, arrays = contents_of(model)
    with _blamed(f"cannot save the model as {_name(target, 'write')}"):
        model_from(facts, arrays)  # better no file than one that would be refused later
    arrays = {"header": np.array(json.dumps({"format": FORMAT, "version": VERSION} | facts).encode())} | arrays
    with replacing(Path(target)) if isinstance(target, str | PathLike) else _buffered(target) as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_model(source: Any) -> ModelParts:
    """From a path, bytes or the rest of a binary file."""
    source = io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
    with (
        _blamed(f"cannot load {_name(source, 'read')}"),
        Path(source).open("rb") if isinstance(source, str | PathLike) else io.BytesIO(source.read()) as file,
        _archive(file) as archive,
    ):
        return model_from(_header(archive, file.seek(0, io.SEEK_END)), dict(archive))


def _name(place: Any, method: str) -> str:
    if isinstance(place, str | PathLike):
        return str(Path(place))
    if isinstance(place, io.TextIOBase):
        raise SettingsError(f"the model's file was opened as text; open it with the mode '{method[0]}b'")
    if not hasattr(place, method):
        raise SettingsError(f"a model's file must be a path or a binary file, not {shown(place)}")
    if getattr(place, "closed", False) or not getattr(place, f"{method.removesuffix('e')}able", lambda: True)():
        raise SettingsError(f"the model's file is not open to {method}")
    return str(getattr(place, "name", "the file"))


@contextmanager
def _buffered(target: IO[bytes]) -> Iterator[IO[bytes]]:
    """So that a stream gets the same bytes as a path does."""
    buffer = io.BytesIO()
    yield buffer
    buffer.seek(0)
    with _blamed("cannot save the model"):
        shutil.copyfileobj(buffer, target)


def _archive(file: IO[bytes]) -> NpzFile:
    if file.read(len(_ZIP_START)) != _ZIP_START:
        raise ModelFileError(_FOREIGN)
    if not zipfile.is_zipfile(file):
        raise ModelFileError("it is cut off or damaged")
    return NpzFile(file, allow_pickle=False)


def _header(archive: NpzFile, size: int) -> dict[str, Any]:
    """Also makes sure that the members together hold no more than the file does, which bounds the memory."""
    assert archive.zip is not None
    members = {member.filename: member for member in archive.zip.infolist()}
    if "header.npy" not in members or members["header.npy"].file_size > _LARGEST_HEADER:
        raise ModelFileError(_FOREIGN)
    try:
        header = json.loads(archive["header"].item())
        name, version = header["format"], header["version"]
    except (ValueError, TypeError, KeyError):
        raise ModelFileError(_FOREIGN) from None
    if name != FORMAT or type(version) is not int or version < 1:
        raise ModelFileError(_FOREIGN)
    if version > VERSION:
        raise ModelFileError(f"its format version is {version}, newer than this archc's {VERSION}; upgrade archc")
    if sum(member.file_size for member in archive.zip.infolist()) > size:
        raise ModelFileError("its arrays are compressed, or claim more bytes than it has")
    return header


@contextmanager
def _blamed(opening: str) -> Iterator[None]:
    try:
        yield
    except (ModelFileError, OSError) as error:
        raise ModelFileError(f"{opening}: {reason(error)}") from error
    except Exception as error:  # on damaged bytes, parsers raise nearly every kind
        cause = f"{error} is missing" if isinstance(error, KeyError) else getattr(error, "cause", reason(error))
        raise ModelFileError(f"{opening}: it is damaged ({cause})") from error


def file_size(model: ModelParts) -> int:
    write_model(model, file := io.BytesIO())
    return file.tell()
