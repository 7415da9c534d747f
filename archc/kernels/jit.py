"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from archc.kernels.code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the code on disk."""
    # Kernels allocate nothing, so they can do without reference counts, which cost more than a short loop.
    compiled = numba.njit(function, nogil=True, fastmath=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
    compiled._cache = CodeCache(function)  # Numba's settings for its cache would hold for the host's functions too
    return cast(Function, compiled)
