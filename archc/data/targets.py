"""Numbers and lists of labels, as a user hands them over, and the task that they call for."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray

from archc.data.arrays import format_shape
from archc.data.naming import some
from archc.errors import DataError

LARGEST_VALUE = 1e30  # its square is still a float64, and it is a float32
MOST_TARGETS = 10_000
_LISTS = (list, tuple, set, frozenset, ndarray)


def as_array(given: Any) -> ndarray:
    """Of numbers, if it holds nothing else. Lists of different lengths stay objects."""
    if hasattr(given, "toarray"):
        return given.toarray()
    array = given if isinstance(given, ndarray) else np.asarray(given, object)
    if array.dtype == object and all(isinstance(item, Real | np.bool_) for item in array.flat):
        return np.array(array.tolist())
    return array


def names_of(given: Any) -> tuple[str, ...]:
    """Those of a data frame's columns, or of a series."""
    names = getattr(given, "columns", [getattr(given, "name", None)])
    return tuple(names) if all(isinstance(name, str) for name in names) else ()


def task_of(array: ndarray) -> str:
    is_wide = array.ndim == 2 and array.shape[1] > 1
    if array.dtype.kind == "f" and (array[np.isfinite(array)] % 1).any():
        return "number"
    if array.dtype.kind not in "biuf":
        return "labels" if is_wide or any(isinstance(row, _LISTS) for row in array.flat) else "classes"
    if not is_wide:
        return "classes"
    if _is_binary(array) and (np.nansum(array, 1) > 1).any():
        return "labels"
    raise DataError(
        f"the labels are {format_shape(array.shape)}; "
        + (
            'if they are one-hot, pass y.argmax(axis=1), and if an image may have several, task="labels"'
            if _is_binary(array)
            else 'say with task="number" or task="labels" whether a row holds values, or the ids of labels'
        )
    )


def as_values(array: ndarray) -> ndarray:
    """N×k numbers."""
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise DataError(f"the targets must be N or N×k numbers, but they are {format_shape(array.shape)}")
    if array.dtype.kind not in "biuf":
        array = np.array([_as_number(item) for item in array.flat]).reshape(array.shape)
    values = array.astype(np.float64).reshape(len(array), -1)
    if len(rows := np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE).all(1))):
        raise DataError(f"the target is missing, NaN, infinite or no number in row{'s' * (len(rows) > 1)} {some(rows)}")
    return values


def _as_number(item: Any) -> float:
    try:
        return np.nan if isinstance(item, complex) else float(item)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def is_matrix(array: ndarray) -> bool:
    """Whether labels come as zeros and ones, and not as lists."""
    return array.dtype.kind in "biuf" and array.ndim in (1, 2) and array.size > 0 and _is_binary(array)


def _is_binary(array: ndarray) -> bool:
    return bool(((array == 0) | (array == 1) | np.isnan(array)).all())


def as_marks(array: ndarray) -> ndarray:
    """N×k truth values, from a matrix."""
    return as_values(array).astype(bool)


def as_lists(array: ndarray) -> list[list[str]]:
    """Each row's labels."""
    if array.ndim not in (1, 2):
        raise DataError(f"the labels must be N×k, or a list for each image, but they are {format_shape(array.shape)}")
    rows = [list(row) if isinstance(row, _LISTS) else [row] for row in array.tolist()]
    if odd := [number for number, row in enumerate(rows) if not all(map(_is_name, row))]:
        raise DataError(f"a label is missing, or neither a string nor an integer, in row {some(odd)}")
    return [[name if isinstance(name, str) else str(int(name)) for name in row if name != ""] for row in rows]


def _is_name(item: Any) -> bool:
    return isinstance(item, str) or (isinstance(item, Real) and float(item).is_integer())


def vocabulary(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Numbers come first, and in their order."""
    names = {name for row in lists for name in row}
    return tuple(sorted(names, key=lambda name: (0, len(name), name) if name.isdecimal() else (1, 0, name)))


def marks_of(lists: Sequence[Iterable[str]], names: Sequence[str]) -> ndarray:
    marks, place = np.zeros((len(lists), len(names)), bool), {name: column for column, name in enumerate(names)}
    for row, labels in enumerate(lists):
        marks[row, [place[name] for name in labels if name in place]] = True
    return marks
