"""Many things in one message."""

from collections.abc import Iterable
from itertools import islice

_MOST_NAMED = 8


def some(names: Iterable[object]) -> str:
    rest = iter(names)
    first, more = ", ".join(map(str, islice(rest, _MOST_NAMED))), sum(1 for _ in rest)
    return f"{first} and {more:,} more" if more else first
