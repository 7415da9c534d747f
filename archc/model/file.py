"""A model as one file: an uncompressed .npz archive of plain arrays, one of which is a JSON header."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.npyio import NpzFile

from archc.data.failures import reason
from archc.errors import ModelFileError
from archc.model.contents import contents_of, model_from
from archc.model.parts import ModelParts
from archc.support.output_files import replacing

FORMAT, VERSION = "archc model", 3
_ZIP_START = b"PK\x03\x04"
_LARGEST_HEADER = 1 << 20
_FOREIGN = "it is not an archc model"


def write_model(model: ModelParts, path: Path) -> None:
    facts, arrays = contents_of(model)
    with _blamed(f"cannot save the model as {path}"):
        model_from(facts, arrays)  # better no file than one that would be refused later
    header = json.dumps({"format": FORMAT, "version": VERSION} | facts).encode()
    with replacing(path) as file:
        np.savez(file, header=np.array(header), **arrays)  # type: ignore[arg-type]


def read_model(path: Path) -> ModelParts:
    with _blamed(f"cannot load {path}"), path.open("rb") as file, _archive(file) as archive:
        return model_from(_header(archive), dict(archive))


def _archive(file: IO[bytes]) -> NpzFile:
    if file.read(len(_ZIP_START)) != _ZIP_START:
        raise ModelFileError(_FOREIGN)
    if not zipfile.is_zipfile(file):
        raise ModelFileError("it is cut off or damaged")
    return NpzFile(file, allow_pickle=False)


def _header(archive: NpzFile) -> dict[str, Any]:
    """Also makes sure that the members together hold no more than the file does, which bounds the memory."""
    assert archive.zip is not None and archive.zip.filename is not None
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
    if sum(member.file_size for member in archive.zip.infolist()) > Path(archive.zip.filename).stat().st_size:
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
