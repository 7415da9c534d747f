"""Pictures that are in memory, under a name that stands in for a path."""

import io
import os
from typing import Any, BinaryIO, Self


class Held(str):
    """`content` is a file's bytes, a Pillow image or an array."""

    content: Any

    def __new__(cls, name: str, content: Any = None) -> Self:
        held = super().__new__(cls, name)
        held.content = content
        return held


def decoded_content(path: str) -> Any:
    """The Pillow image or the array, or None for a file."""
    return path.content if isinstance(path, Held) and not isinstance(path.content, bytes) else None


def open_file(path: str) -> BinaryIO:
    if isinstance(path, Held):
        return io.BytesIO(path.content)
    # Making a Path and asking the system for a buffer size would take a fifth of a small file's time.
    return open(path, "rb", buffering=io.DEFAULT_BUFFER_SIZE)  # noqa: PTH123


def stored_bytes(path: str) -> int:
    """That decoding may bring into memory."""
    return 0 if isinstance(path, Held) else os.path.getsize(path)  # noqa: PTH202 (see open_file)
