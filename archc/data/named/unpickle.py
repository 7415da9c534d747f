"""Reads a pickle of plain values and integer arrays without letting it call anything of its choice."""

import io
import pickle
import re
from typing import Any

import numpy as np


def unpickle_record(data: bytes) -> dict[str, Any]:
    """A pickled dict, with text for keys whichever Python wrote it."""
    record = _Unpickler(io.BytesIO(data), encoding="bytes").load()
    return {as_text(key): value.array if isinstance(value, _Array) else value for key, value in record.items()}


def as_text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value


# A pickle gets these stand-ins and not NumPy's own classes, from which it could build arrays of raw pointers.
class _Dtype:
    def __init__(self, code: str | bytes, *_: object) -> None:
        self.code = as_text(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = as_text(state[1]) + self.code


class _Array:
    def __init__(self, *_: object) -> None:
        self.array: np.ndarray | None = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _version, shape, dtype, fortran_order, data = state
        if not re.fullmatch("[<>|][iu][1248]", dtype.code):
            raise pickle.UnpicklingError(f"it holds an array of {dtype.code}, and only integers are allowed")
        self.array = np.frombuffer(data, dtype.code).reshape(shape, order="F" if fortran_order else "C")


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
    array = _Array()
    array.__setstate__((1, shape, dtype, order == "F", data))
    return array


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module.replace("numpy._core", "numpy.core"), name:
            case ("numpy.core.multiarray", "_reconstruct") | ("numpy", "ndarray"):
                return _Array
            case "numpy", "dtype":
                return _Dtype
            case "numpy.core.numeric", "_frombuffer":
                return _from_buffer
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays are allowed")
