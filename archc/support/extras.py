"""Optional dependencies, which pyproject.toml lists as extras."""

import importlib
from types import ModuleType

from archc.errors import ArchcError


class MissingExtraError(ArchcError, ImportError):
    """A feature whose optional dependency is not installed."""


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Imports `module`, or says which extra provides it. `purpose` begins the sentence: "Reading HEIC files"."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs {module}; install it with: pip install ".[{extra}]" (in archc\'s source folder)'
        ) from error
