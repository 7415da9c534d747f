"""Sweeps listed in a file, as an editor or a spreadsheet saves it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from archc.errors import SettingsError
from archc.language.errors import ParseError, Span
from archc.language.limits import MAX_CANDIDATES, MAX_DOCUMENT_LENGTH
from archc.language.sweeps import Candidate, Pattern, distinct

_CELL_PADDING = " \t\u00a0\ufeff,;|\"'"  # what may surround a row's only cell


def read_sweep(path: str | Path) -> list[Candidate]:
    """The distinct candidates of a UTF-8 file with one pattern on a line."""
    patterns: dict[int, Pattern] = {}
    room = MAX_CANDIDATES
    for number, line in enumerate(_read_lines(path), start=1):
        with _blaming(path, number):
            if text := _only_cell(line):
                patterns[number] = Pattern(text, room)
                room -= patterns[number].count
    if not patterns:
        raise ParseError(f"{path} has no architectures", "write one on each line")
    candidates: list[Candidate] = []
    for number, pattern in patterns.items():
        with _blaming(path, number):
            candidates += pattern.candidates()
    return distinct(candidates)


def _read_lines(path: str | Path) -> list[str]:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_DOCUMENT_LENGTH + 1)
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ParseError(f"{path} is not UTF-8 text", "save it again as UTF-8") from None
    if len(text) > MAX_DOCUMENT_LENGTH:
        raise ParseError(f"{path} is too long: a sweep file may have at most {MAX_DOCUMENT_LENGTH:,} characters")
    return text.split("\n")


def _only_cell(line: str) -> str:
    cell = line.partition("#")[0].strip(_CELL_PADDING).strip()
    # The notation ignores white space, so `AP2`, a tab and a score of 72 would otherwise read as `AP272`.
    if tab := re.search("\t", cell):
        span = Span(tab.end(), len(cell))
        raise ParseError("this line has a second column", "remove it, or put a '#' before it", cell, span)
    return cell


@contextmanager
def _blaming(path: str | Path, line_number: int) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise ParseError(f"{path}, line {line_number}: {error.cause}", error.hint, error.text, error.span) from None
