"""Arrays from a file that is not trusted. The kernels check no bounds, so each must be exactly what is called for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from archc.support.units import spans

_LARGEST_NUMBER = float(np.finfo(np.float32).max)
_VALUES_AT_A_TIME = 4 << 20


class StoredArrays(NamedTuple):
    arrays: Mapping[str, ndarray]
    stem: str = ""  # of the names

    def array(self, name: str, *shape: int | None, dtype: type = np.float32) -> ndarray:
        """A length of None may be any."""
        array = self.arrays[name := self.stem + name]
        fits = array.ndim == len(shape) and all(a in (None, b) for a, b in zip(shape, array.shape, strict=True))
        if not fits or array.dtype != dtype:
            held, wanted = ("×".join(str(n) for n in sides).replace("None", "n") for sides in (array.shape, shape))
            raise ValueError(f"{name} is {held} {array.dtype}, not {wanted} {np.dtype(dtype)}")
        values = array.ravel("K")
        if not all(_are_finite(values[span]) for span in spans(len(values), _VALUES_AT_A_TIME)):
            raise ValueError(f"{name} holds NaN or infinity")
        return array

    def number(self, name: str) -> float:
        return checked_number(self.arrays[self.stem + name].item(), self.stem + name)


def _are_finite(values: ndarray) -> bool:
    if values.dtype == np.float16:  # for which `isfinite` is slow
        return bool((values.view(np.uint16) & 0x7FFF).max() < 0x7C00)
    return bool(np.isfinite(values).all())


def checked_number(value: Any, name: str, limit: float = _LARGEST_NUMBER) -> float:
    if type(value) not in (int, float) or not 0 <= value < limit:
        raise ValueError(f"{name} is not a finite number from 0")
    return float(value)
