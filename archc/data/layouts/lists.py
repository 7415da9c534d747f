"""Several labels in one cell."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from archc.data.files.listing import normal_label
from archc.data.layouts.numbers import are_fractions

BRACKETS, SPACE = "[]", " "
_DELIMITERS = "|;,"  # a label may hold a later one
_BRACKETED = re.compile(r"""\[.*\]|\{["'].*\}|\(["'].*\)""", re.DOTALL)
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,;|'"\s][^,;|]*)""")


class Lists(NamedTuple):
    delimiter: str  # empty if no cell has one
    labels: dict[str, tuple[str, ...]]  # of each distinct cell

    @classmethod
    def of(cls, cells: Iterable[str], known: Collection[str] = ()) -> "Lists":
        """The `known` labels are never divided."""
        distinct = set(cells)
        unknown = distinct.difference(known)
        if any(map(_BRACKETED.fullmatch, unknown)):
            delimiter = BRACKETS
        else:
            delimiter = next((mark for mark in _DELIMITERS + SPACE if any(mark in cell for cell in unknown)), "")
        parts = {cell: _divided(cell, delimiter) if cell in unknown else [cell] for cell in distinct}
        return cls(delimiter, {cell: _names(own) for cell, own in parts.items()})

    @property
    def share_labels(self) -> bool:
        """Whether a part of some list is in another cell too."""
        counts = Counter(name for own in self.labels.values() for name in own)
        return any(counts[name] > 1 for own in self.labels.values() if len(own) > 1 for name in own)

    @property
    def undivided(self) -> str | None:
        """A label that looks like a list of others, with another delimiter."""
        names = {name for own in self.labels.values() for name in own}
        lists = ((name, _names(re.split(f"[{_DELIMITERS}]", name))) for name in sorted(names))
        return next((name for name, parts in lists if len(parts) > 1 and names.issuperset(parts)), None)

    @property
    def combine_freely(self) -> bool:
        """As labels do, and the words of "golden retriever" or "Apple, healthy" do not."""
        lists = {frozenset(own) for own in self.labels.values() if own}
        several = [own for own in lists if len(own) > 1]
        if self.delimiter == BRACKETS or not several:
            return bool(several)
        if len(set(map(len, lists))) == 1:  # the parts of a class's name keep their places
            places = {pair for own in self.labels.values() for pair in enumerate(own)}
            return self.delimiter != SPACE and len(places) > len({name for _, name in places})
        if self.delimiter != SPACE and not any(", " in cell for cell in self.labels):
            return self.share_labels
        alone = {name for own in lists if len(own) == 1 for name in own}
        return len(lists) > len(frozenset().union(*lists)) or any(own <= alone for own in several)


def _divided(cell: str, delimiter: str) -> list[str]:
    if delimiter != BRACKETS:
        return cell.split(delimiter) if delimiter else [cell]
    return items_of(cell) if _BRACKETED.fullmatch(cell) else [cell]


def items_of(cell: str) -> list[str]:
    """Of a JSON or Python list, or of Label Studio's choices."""
    with suppress(json.JSONDecodeError):
        items = json.loads(cell, parse_float=str, parse_int=str)
        items = items.get("choices") if isinstance(items, dict) else items
        if not isinstance(items, list) or not all(isinstance(item, str | bool) for item in items):
            raise ValueError(f"{cell[:60]} is neither a label nor a list of labels")
        return list(map(str, items))
    inner = cell[1:-1]
    return inner.split() if re.fullmatch(r"[-+\d.e\s]*", inner) else list(map("".join, _ITEM.findall(inner)))


def vectors_of(cells: Iterable[str]) -> dict[str, list[str]]:
    """The items of each cell, if all are lists of one length, with fractions or with only zeros and ones."""
    distinct = set(cells) - {""}
    if not all(cell.startswith("[") and cell.endswith("]") for cell in distinct):
        return {}
    vectors = {cell: items_of(cell) for cell in distinct}
    if len(set(map(len, vectors.values()))) != 1:
        return {}
    return vectors if are_marks(vectors) or are_fractions([item for own in vectors.values() for item in own]) else {}


def are_marks(vectors: dict[str, list[str]]) -> bool:
    return all(len(own) > 1 and set(own) <= {"0", "1", "0.0", "1.0"} for own in vectors.values())


def places_in(vectors: dict[str, list[str]]) -> tuple[str, ...]:
    return tuple(map(str, range(len(next(iter(vectors.values()))))))


def _names(parts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(normal_label, parts))))
