"""Turns what other libraries raise about a bad file into one clear message."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from archc.errors import ArchcError, DataError


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    """Blames `path` for any failure inside: on damaged bytes, parsers raise nearly every kind of exception."""
    try:
        yield
    except ArchcError:
        raise
    except Exception as error:
        raise DataError(f"cannot read {path} as {expected}: {reason(error)}") from error


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
