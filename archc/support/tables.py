"""Tables for terminals and spreadsheets, in which a user's class and file names stay text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from wcwidth import wcswidth

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With escapes for what a terminal would obey, what reorders text, and the bytes of a name that is not UTF-8."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are set flush left, the others flush right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(wcswidth, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - wcswidth(cell))
        return cell + room if column < left else room + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def percent(share: float | None, spread: float | None = None) -> str:
    if share is None:
        return "–"
    return f"{100 * share:.2f}%" + ("" if spread is None else f" ± {100 * spread:.2f}")
