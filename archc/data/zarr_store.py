"""Zarr groups, with the same keys as an .npz file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from archc.data.archives import about, check_shape, find_keys, truth_in
from archc.data.dataset import Dataset, Split
from archc.data.failures import reading
from archc.data.truth import Asked
from archc.data.zarr_arrays import ChunkedImages
from archc.errors import DataError
from archc.support.extras import require

_METADATA = ("zarr.json", ".zarray")  # of an array, in Zarr's formats 3 and 2

# A store names the code that decodes it, and numcodecs' "pickle" would run whatever the chunks hold.
_PLAIN_CODECS = {
    *("bytes", "transpose", "sharding_indexed", "vlen-utf8", "shuffle", "delta", "packbits"),
    *("bitround", "quantize", "fixedscaleoffset", "blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"),
    *("adler32", "crc32", "crc32c", "fletcher32", "jenkins_lookup3"),
}


def is_zarr(path: Path) -> bool:
    marked = any((path / name).is_file() for name in (*_METADATA, ".zgroup"))
    return marked or (path.is_dir() and path.suffix.lower() == ".zarr")


def read_zarr(path: Path, name: str, asked: Asked) -> Dataset:
    """Reads the labels, and no pixel."""
    require("zarr", extra="zarr", purpose="Reading a Zarr store")
    splits: dict[str, Split] = {}
    with reading(path, "a Zarr store"):
        arrays = [folder.name for folder in sorted(path.iterdir()) if any((folder / m).is_file() for m in _METADATA)]
        found = find_keys(arrays, path)
        for part, keys in found.items():
            with about(path, keys.images):
                images = ChunkedImages(_open_array(path / keys.images))
                check_shape(images.shape[1:], (splits["train"].images if splits else images).shape[1:])
            with about(path, keys.labels):
                splits[part] = Split(images, np.asarray(_open_array(path / keys.labels)))
    labels, counts = {part: s.labels for part, s in splits.items()}, {part: len(s.images) for part, s in splits.items()}
    dataset = Dataset(name, splits["train"], splits.get("validation"), splits.get("test"))
    return truth_in(path, found, labels, counts, asked).applied(dataset, asked.fitting)


def _open_array(folder: Path) -> Any:
    import zarr

    for file in filter(Path.is_file, (folder / name for name in _METADATA)):
        if unknown := sorted(_codecs(json.loads(file.read_bytes())) - _PLAIN_CODECS):
            raise DataError(
                f"it is encoded with {unknown[0]!r}, which is not known to be safe to decode; "
                "save numbers or strings, with Zarr's default codecs"
            )
    return zarr.open_array(folder.resolve(), mode="r")  # workers have other working directories


def _codecs(metadata: dict[str, Any]) -> set[str]:
    """The names of all that an array's metadata lists, those inside a shard included."""
    names = set()
    for field in ("compressor", "filters", "codecs", "index_codecs"):
        listed = metadata.get(field) or []
        for codec in listed if isinstance(listed, list) else [listed]:
            record = codec if isinstance(codec, dict) else {"name": codec}
            settings = record.get("configuration") or {}
            given = (record.get("id"), record.get("name"), settings.get("id"))
            names |= {str(name).removeprefix("numcodecs.") for name in given if name is not None} | _codecs(settings)
    return names
