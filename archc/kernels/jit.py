"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from archc.kernels.code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _SelfContainedLibrary(JITCodeLibrary):
    """A kernel's machine code, which calls its own copies of other kernels.

    Each copy is optimised anew, and so may round differently. Numba leaves them weak symbols, of which the first to
    be loaded serves all callers, and a result would depend on what the process had compiled or run before.
    """

    def _finalize_specific(self) -> None:
        copies = [function for function in self.get_defined_functions() if function.linkage == Linkage.linkonce_odr]
        for function in copies:
            function.linkage = Linkage.internal
        super()._finalize_specific()
        for function in copies:  # so that a kernel which calls this one still has one copy of each
            function.linkage = Linkage.linkonce_odr


class _Compiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _SelfContainedLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


# Kernels allocate nothing, so they can do without reference counts, which cost more than a short loop.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, to run without the GIL, and keep the code on disk."""
    compiled: Any = numba.njit(function, pipeline_class=_Compiler, **_OPTIONS)
    compiled._cache = CodeCache(function)  # Numba's settings for its cache would hold for the host's functions too
    return cast(Function, compiled)
