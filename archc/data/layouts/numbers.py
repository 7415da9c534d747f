"""Numbers as people and spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from archc.data.targets import LARGEST_VALUE

_USUAL_SHARE = 0.8  # of a column's cells, for the others to be slips
_PLAIN = str.maketrans("\u2212\u2019", "-'")
_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[ '{1}]\d{{3}})+)(?:[{0}]\d*)?|[{0}]\d+)(?:[eE][-+]?\d+)?"
_WITH_MARK = {mark: re.compile(_NUMBER.format(mark, other), re.ASCII) for mark, other in (".,", ",.")}


class Numbers(NamedTuple):
    values: dict[str, float]  # of the cells that are numbers
    unsure: set[str]  # such as 1,234, where no other cell tells which mark is the decimal one

    @classmethod
    def of(cls, cells: Iterable[str], usual_mark: str = "") -> "Numbers":
        """Of one column. The `usual_mark` is that of the file's country, if it is known."""
        readings = {cell: _readings(cell) for cell in dict.fromkeys(cells)}
        marks = {mark for own in readings.values() if len(own) == 1 for mark in own}
        values, unsure = {}, set()
        for cell, own in readings.items():
            if len(set(own.values())) == 1:
                values[cell] = next(iter(own.values()))
            elif own and len(likely := marks or {"." if "." in cell else usual_mark} - {""}) == 1:
                values[cell] = own[min(likely)]
            elif own:
                unsure.add(cell)
        return cls(values, unsure)

    @property
    def have_fractions(self) -> bool:
        return not all(map(float.is_integer, self.values.values()))

    def fill(self, cells: list[str]) -> bool:
        """Whether the column is one of numbers."""
        known = self.values.keys() | self.unsure
        return bool(known) and sum(cell in known for cell in cells) >= _USUAL_SHARE * sum(map(bool, cells))


def _readings(cell: str) -> dict[str, float]:
    """Its value with each decimal mark that makes it a number."""
    text, values = " ".join(cell.translate(_PLAIN).split()), {}
    for mark, pattern in _WITH_MARK.items():
        if pattern.fullmatch(text):
            values[mark] = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
    return {mark: value for mark, value in values.items() if abs(value) <= LARGEST_VALUE}


def are_numbers(cells: list[str]) -> bool:
    return Numbers.of(cells).fill(cells)


def are_fractions(cells: list[str]) -> bool:
    numbers = Numbers.of(cells, ",")
    return numbers.fill(cells) and numbers.have_fractions
