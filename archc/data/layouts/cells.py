"""From a CSV file, a JSON Lines file or a list of words to named columns of text."""

import csv
import io
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from archc.data.files.suffixes import READABLE_SUFFIXES

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")

_ENCODINGS = ["utf-8", "windows-1252"]  # what spreadsheets save without a byte-order mark, in the order tried
_SPACE = " "
_DELIMITERS = ",;\t|" + _SPACE
_MOST_ROWS_ABOVE_HEADER = 20
_LONGEST_LINE = 1 << 17  # the csv module's limit for a cell
_FIRST_WORD = re.compile(r'"([^"]+)"|(\S+)')
_END_OF_PATH = re.compile(rf"(?:{'|'.join(map(re.escape, READABLE_SUFFIXES))})(?=\s|$)", re.IGNORECASE)

Row = tuple[int, list[str]]  # with the number of the line that it starts on

logging.getLogger("bs4").addHandler(logging.NullHandler())  # it remarks on bytes that it cannot decode


class NoLabelsError(ValueError):
    """The file is no table of labelled images, as a read-me or a list of test images is not."""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]  # numbers, from 1, if the file has none
    columns: list[list[str]]
    lines: list[int]
    delimiter: str = ""

    @property
    def has_header(self) -> bool:
        return self.header != [str(number + 1) for number in range(len(self.header))]


def read_table(
    path: Path,
    encoding: str | None,
    known_roles: Callable[[list[str]], int],
    image_tests: Iterable[Callable[[str], bool]],
    task: str | None,
) -> Table:
    """It starts at a header with two `known_roles`, or else at the first cell to pass one of the `image_tests`.

    A list of good parts may have a single column.
    """
    text = _text(path.read_bytes(), encoding)
    if text.lstrip("\ufeff \r\n").startswith('{"') or path.suffix.lower() in (".jsonl", ".ndjson"):
        return _json_table(path, text)
    delimiter, header, first_line = _find_start(text, known_roles, image_tests, 1 if task == "anomaly" else 2)
    rows = [row for row in _rows(text, delimiter, strict=True) if row[0] >= first_line and row[1] != header]
    if delimiter == _SPACE and (len(header) == 2 or not (header or _has_number_columns(rows))):
        rows = [(line, [cells[0], " ".join(cells[1:])]) for line, cells in rows]  # a label may have spaces too
    elif task == "labels" and len(header) in (0, 2) and any(_width(c) > len(header or rows[0][1]) for _, c in rows):
        rows = [(line, [cells[0], delimiter.join(filter(None, cells[1:]))]) for line, cells in rows]  # not quoted
    header = header or [str(number + 1) for number in range(max(2, _width(rows[0][1])))]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise ValueError(f"line {line} has too many cells; quote any cell that contains {delimiter!r}")
        cells += [""] * (len(header) - len(cells))
    columns = [[cells[column] for _, cells in rows] for column in range(len(header))]
    return Table(path, header, columns, [line for line, _ in rows], delimiter)


def _text(raw: bytes, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    if encoding:
        return raw.decode(encoding)
    decoded = UnicodeDammit(raw, user_encodings=_ENCODINGS)
    guessed = decoded.original_encoding not in (*_ENCODINGS, decoded.detector.sniffed_encoding)
    if decoded.unicode_markup and (guessed or decoded.contains_replacement_characters):
        raise ValueError("it is not UTF-8, UTF-16 or Windows-1252 text; name its encoding with --encoding")
    return decoded.unicode_markup or ""


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    """Those that are not blank."""
    lines = io.StringIO(text, newline="")
    if delimiter == _SPACE:
        numbered = ((number, line.strip().lstrip("\ufeff")) for number, line in enumerate(lines, 1))
        yield from ((number, _words(line)) for number, line in numbered if line and not line.startswith("# "))
        return
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if any(cells := [cell.strip().lstrip("\ufeff") for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray or unclosed quotation mark ({error})") from error


def _words(line: str) -> list[str]:
    """A path, which may have spaces, ends with its suffix."""
    end = None if line.startswith('"') else _END_OF_PATH.search(line)
    first, rest = ([line[: end.end()]], line[end.end() :]) if end else ([], line)
    return first + [quoted or bare for quoted, bare in _FIRST_WORD.findall(rest)]


def _has_number_columns(rows: list[Row]) -> bool:
    widths = {len(cells) for _, cells in rows}
    return len(widths) == 1 and all(
        re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cells[1]) for _, cells in rows if len(cells) > 1
    )


def _width(cells: list[str]) -> int:
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _find_start(
    text: str, known_roles: Callable[[list[str]], int], image_tests: Iterable[Callable[[str], bool]], least: int
) -> tuple[str, list[str], int]:
    """The delimiter, the header if there is one, and the first line of the rows."""
    openings, start = {}, text[: _MOST_ROWS_ABOVE_HEADER * _LONGEST_LINE]
    for delimiter in _DELIMITERS:
        with suppress(ValueError):
            openings[delimiter] = list(islice(_rows(start, delimiter, strict=False), _MOST_ROWS_ABOVE_HEADER))
    for delimiter, rows in openings.items():
        for line, cells in rows:
            if known_roles(cells) == 2 and (delimiter != _SPACE or len(cells) == len(rows[-1][1]) or len(cells) == 2):
                return delimiter, cells, line + 1
    for is_image, columns in product(image_tests, dict.fromkeys((2, least))):
        for delimiter, rows in openings.items():
            for number, (line, cells) in enumerate(rows):
                # A decimal comma before the path would leave the true delimiter in its cell.
                paths = (c for c in (cells[:1] if delimiter == _SPACE else cells) if not re.match(r"\d+[;\t]", c))
                if _width(cells) >= columns and any(map(is_image, paths)):
                    # Unlike a title, a header is as wide as the rows.
                    above = rows[max(number - 1, 0) if delimiter == _SPACE else 0 : number]
                    wide = [row for row in above if _is_as_wide(row[1], cells, delimiter)]
                    last, header = max(wide, key=lambda row: known_roles(row[1]), default=(line - 1, []))
                    return delimiter, header, last + 1
    raise NoLabelsError(
        "it needs a header that names the columns path and label; or name yours with --path-column and --label-column"
    )


def _is_as_wide(header: list[str], cells: list[str], delimiter: str) -> bool:
    return len(header) == len(cells) if delimiter == _SPACE else _width(header) >= _width(cells)


def _json_table(path: Path, text: str) -> Table:
    records = {}
    for number, line in enumerate(io.StringIO(text.lstrip("\ufeff"), newline=None), 1):
        if line.strip():
            try:
                records[number] = json.loads(line, parse_float=str)
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON ({error.msg})") from error
            if not isinstance(records[number], dict):
                raise NoLabelsError(f"line {number} is not a JSON object")
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    if len(header) * len(records) > len(text):
        raise NoLabelsError("its lines do not share their keys")
    return Table(path, header, [[_cell(r.get(key)) for r in records.values()] for key in header], list(records))


def _cell(value: object) -> str:
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
