"""Scores and amounts, as text. What was not measured is a dash."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from archc.results.result import Result
from archc.support.tables import percent

_MOST_DECIMALS, _LARGEST_PLAIN = 8, 1e15


class Figure(NamedTuple):
    """One of a result's scores."""

    key: str
    title: str
    shown: Callable[[float | None, float | None], str]  # from its value and its spread

    def of(self, result: Result) -> str:
        return self.shown(result.figure(self.key), result.figure(f"{self.key}_spread"))

    @property
    def is_a_share(self) -> bool:
        return self.shown is percent

    def brief(self, value: float) -> str:
        """In a sentence."""
        return f"{value:.1%}" if self.is_a_share else self.shown(value, None)

    def ends(self, interval: Sequence[float] | None) -> str:
        if self.is_a_share or not interval:
            return interval_text(interval)
        return " to ".join(self.shown(end, None) for end in interval)


def ratio(value: float | None, spread: float | None = None) -> str:
    return "–" if value is None else f"{value:z.4f}" + ("" if spread is None else f" ± {spread:.4f}")


def amount(value: float | None, spread: float | None = None) -> str:
    """In the user's own unit, to four digits."""
    if value is None:
        return "–"
    return rounded(value, value / 10) + ("" if spread is None else f" ± {rounded(spread, value / 10)}")


def rounded(value: float, doubt: float) -> str:
    """With the decimals that would give three digits of `doubt`."""
    decimals = 2 - math.floor(math.log10(abs(doubt))) if doubt else math.inf
    if decimals > _MOST_DECIMALS or abs(value) >= _LARGEST_PLAIN:
        return f"{value:z.6g}"
    return f"{value:z.{max(decimals, 0)}f}"


def interval_text(ends: Sequence[float] | None) -> str:
    """Of a share, in percent."""
    return " to ".join(f"{100 * end:.1f}" for end in ends) if ends else "–"
