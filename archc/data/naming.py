"""The words of a name, and many names in one message."""

import re
from collections.abc import Iterable
from itertools import islice

_MOST_NAMED = 8


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\dA-Za-z_]+", name)]


def some(names: Iterable[object]) -> str:
    rest = iter(names)
    first, more = ", ".join(map(str, islice(rest, _MOST_NAMED))), sum(1 for _ in rest)
    return f"{first} and {more:,} more" if more else first
