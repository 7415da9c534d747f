"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the code on disk."""
    # Kernels allocate nothing, so they can do without reference counts, which cost more than a short loop.
    compiled = numba.njit(function, nogil=True, fastmath=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
    with suppress(RuntimeError):  # with nowhere to write, each process compiles for itself
        compiled.enable_caching()  # beside the source or, where that is read-only, in the user's cache folder
    return cast(Function, compiled)
