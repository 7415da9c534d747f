"""The task that one column of text calls for, where the user names none."""

import re
from collections import Counter
from typing import NamedTuple

from archc.data.layouts.lists import BRACKETS, SPACE, Lists, are_marks, vectors_of
from archc.data.layouts.numbers import Numbers
from archc.data.naming import words_of
from archc.data.quantities import AS_CLASSES, Doubt, doubt_about, names_classes
from archc.data.tasks import REASONS

_LIST_WORDS = {"tags", "labels", "genres", "attributes", "keywords", "categories"}


class Recognised(NamedTuple):
    task: str = "classes"
    note: str = ""


AS_NUMBER, AS_LABELS = (Recognised(task, REASONS[task]) for task in ("number", "labels"))


def recognised(cells: list[str], heading: str, usual_mark: str) -> Recognised:
    """Raises where classes are as likely to be wrong as right."""
    numbers = Numbers.of(cells, usual_mark)
    if numbers.fill(cells):
        return _among_numbers(cells, numbers, heading, usual_mark)
    if vectors := vectors_of(cells):
        return AS_LABELS if are_marks(vectors) else AS_NUMBER
    lists = Lists.of(cells)
    if lists.combine_freely:
        if lists.delimiter == SPACE and _LIST_WORDS.isdisjoint(words_of(heading)):
            raise ValueError(
                f"its column {heading} has cells such as {_longest(lists)!r}; say with --task labels that each word is "
                "a label, or with --task classes that each cell is one class"
            )
        return AS_LABELS
    if lists.delimiter not in ("", SPACE, BRACKETS) and (lists.share_labels or lists.delimiter != ","):
        return Recognised(note=f"{_longest(lists)!r} is read as one class; --task labels would divide it")
    return Recognised()


def _among_numbers(cells: list[str], numbers: Numbers, heading: str, usual_mark: str) -> Recognised:
    if names_classes(heading):
        return Recognised(note=AS_CLASSES * numbers.have_fractions)
    if numbers.unsure or (numbers.have_fractions and not usual_mark and _may_be_ids(numbers)):
        raise ValueError(
            f"its column {heading} has cells such as {next(cell for cell in cells if ',' in cell)!r}; "
            "say what they are with --task number, --task labels or --task classes"
        )
    if numbers.have_fractions:
        return AS_NUMBER
    if any(re.match(r"0\d", cell) for cell in numbers.values):
        return Recognised()
    doubt = doubt_about(Counter(numbers.values[cell] for cell in cells if cell in numbers.values), heading)
    if doubt is Doubt.STRONG:
        raise ValueError(
            f"its column {heading} has {len(numbers.values):,} different whole numbers; say with --task number "
            "that they are quantities, or with --task classes that they are classes"
        )
    return Recognised(note=AS_CLASSES * (doubt is Doubt.SLIGHT))


def _may_be_ids(numbers: Numbers) -> bool:
    """As 1,3 and 2,7 may, which rise as lists of labels do."""
    pairs = [re.fullmatch(r"(\d+),([1-9]\d*)", cell) for cell in numbers.values if not cell.isdecimal()]
    return all(pair and int(pair[1]) < int(pair[2]) for pair in pairs) and Lists.of(numbers.values).combine_freely


def _longest(lists: Lists) -> str:
    return max(sorted(lists.labels), key=lambda cell: len(lists.labels[cell]))[:60]
