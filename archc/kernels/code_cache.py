"""Compiled kernels on disk, one file each. Whatever goes wrong here is only a miss.

Numba's own cache lies in the package's folder, where it outlives an uninstall, and is keyed on one source file,
although a kernel holds the code of all those that it calls.
"""

import gzip
import hashlib
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from archc.support.locations import cache_root, source_digest

_UNUSED_SECONDS = 30 * 24 * 3600  # by age, since other installed versions may share the folder
_VERSIONS = source_digest(Path(__file__).parent), numba.__version__, sys.version


class CodeCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        path, compiled = self._path(signature, context.codegen()), None
        with suppress(Exception):  # a damaged file can fail in many ways
            compiled = CompileResult._rebuild(context, *pickle.loads(gzip.decompress(path.read_bytes())))
            path.touch()
        return compiled

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        path = self._path(signature, compiled.codegen)
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # No draft, which Ctrl-C would strand on a worker thread: gzip's checksum exposes a half-written file.
            path.write_bytes(gzip.compress(dumps(compiled._reduce()), compresslevel=0))
            for other in path.parent.glob("*.kernel"):
                if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    other.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(repr((_VERSIONS, codegen.magic_tuple(), str(signature))).encode()).hexdigest()[:32]
        root = Path(numba.config.CACHE_DIR or cache_root())  # type: ignore[attr-defined]
        return root / "archc-kernels" / f"{self._name}-{key}.kernel"
