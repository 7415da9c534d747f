"""The Gaussian kernel between unit vectors, averaged over flips: exp(γ(s·s′ − 1))·cosh(γ a·a′).

s is the part of a vector that a flip keeps, and a the part that it negates, which may be empty.
"""

from collections.abc import Iterator
from typing import NamedTuple

from numpy import float32, ndarray
from numpy.typing import DTypeLike

from archc.kernels.exponentials import power_of_two
from archc.kernels.jit import kernel
from archc.kernels.product import Left, Right, aligned, as_left, multiply, transposed

BAND = 96  # rows computed at a time: their vectors stay in the second-level cache
LOG2_E = 1.4426950408889634


class Centres(NamedTuple):
    """Vectors packed as the kernel's columns."""

    even: Right
    odd: Right
    columns: int

    @classmethod
    def of(cls, points: ndarray, even: int, dtype: DTypeLike) -> "Centres":
        even_part, odd_part = split_rows(points, even, dtype)
        return cls(transposed(even_part), transposed(odd_part), len(points))


def split_rows(points: ndarray, even: int, dtype: DTypeLike) -> tuple[Left, Left]:
    """Vectors packed as the kernel's rows: their first `even` coordinates, and the others."""
    return as_left(points[:, :even], dtype), as_left(points[:, even:], dtype)


def similarities(
    rows: tuple[Left, Left], count: int, centres: Centres, width: float
) -> Iterator[tuple[slice, ndarray]]:
    """Bands of the kernel matrix, with the rows that they stand for. Each is overwritten by the next."""
    even, odd = aligned((2, min(BAND, len(rows[0].values)), centres.even.scales.size))
    for top in range(0, count, BAND):
        height = min(BAND, count - top)
        _fill_band(rows[0], rows[1], top, height, centres, float32(width * LOG2_E), even, odd)
        yield slice(top, top + height), even[:height, : centres.columns]


def dot_products(points: ndarray, centres: ndarray, even: int) -> tuple[ndarray, ndarray]:
    """Of the parts that a mirror keeps, and of those that it negates."""
    return points[:, :even] @ centres[:, :even].T, points[:, even:] @ centres[:, even:].T


def gaussian(width: float, even: ndarray, odd: ndarray | None = None) -> ndarray:
    """The kernel's values, from float32 dot products."""
    values = even.copy()
    fill_gaussian(
        values.reshape(-1), values[:0].reshape(-1) if odd is None else odd.reshape(-1), float32(width * LOG2_E)
    )
    return values


@kernel
def _fill_band(
    left_even: Left, left_odd: Left, top: int, height: int, centres: Centres, rate: float32, even: ndarray, odd: ndarray
) -> None:
    panels, stride, values, others = len(centres.even.panels), even.shape[1], even.reshape(-1), odd.reshape(-1)
    has_odd_part = left_odd.values.shape[1] > 0
    multiply(left_even, top, height, centres.even, 0, panels, values, stride)
    if has_odd_part:
        multiply(left_odd, top, height, centres.odd, 0, panels, others, stride)
    fill_gaussian(values[: height * stride], others[: height * stride if has_odd_part else 0], rate)


@kernel
def fill_gaussian(values: ndarray, others: ndarray, rate: float32) -> None:
    """From the dot products of the even parts, in place, and those of the odd parts, if there are any."""
    if len(others) == 0:
        for k in range(len(values)):
            values[k] = power_of_two(rate * values[k] - rate)
        return
    for k in range(len(values)):
        middle, reach = rate * values[k] - rate - float32(1), rate * others[k]
        values[k] = power_of_two(middle + reach) + power_of_two(middle - reach)
