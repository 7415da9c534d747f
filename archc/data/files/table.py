"""A CSV file of paths and labels, with optional groups and splits."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from archc.data.dataset import SPLIT_BY_WORD
from archc.data.failures import reading
from archc.data.files.listing import Entry, is_image_name, normal_label
from archc.errors import DataError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

_ENCODINGS = ["utf-8", "windows-1252"]  # what spreadsheets save without a byte-order mark, in the order tried
_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 20
_HEADINGS = {
    "path": ("path", "paths", "file", "filename", "filepath", "image", "imagename", "imagepath", "img"),
    "label": ("label", "labels", "class", "classname", "category", "target"),
    "group": ("group", "groups", "groupid"),
    "split": ("split",),
}

logging.getLogger("bs4").addHandler(logging.NullHandler())  # it remarks on bytes that it cannot decode


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]  # blank cells if the file has none
    first_line: int
    columns: dict[str, int]


def list_table(path: Path, encoding: str | None = None) -> list[Entry]:
    """The rows of the file. A relative path starts at the file's own folder."""
    with reading(path, "a CSV file"):
        text = _text(path.read_bytes(), encoding)
        entries = _entries(text, _find_layout(text), path.parent)
    if not any(entry.part == "train" for entry in entries):
        raise DataError(f"{path} lists no training images")
    return entries


def _text(raw: bytes, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    if encoding:
        return raw.decode(encoding)
    decoded = UnicodeDammit(raw, user_encodings=_ENCODINGS)
    guessed = decoded.original_encoding not in (*_ENCODINGS, decoded.detector.sniffed_encoding)
    if decoded.unicode_markup and (guessed or decoded.contains_replacement_characters):
        raise ValueError("it is not UTF-8, UTF-16 or Windows-1252 text; name its encoding with --encoding")
    return decoded.unicode_markup or ""


def _rows(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the number of the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip().lstrip("\ufeff") for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray or unclosed quotation mark ({error})") from error


def _find_layout(text: str) -> _Layout:
    """The delimiter is the one that shows a header, or else a first row of a path and a label."""
    openings = {}
    for delimiter in _DELIMITERS:
        with suppress(ValueError):
            openings[delimiter] = list(islice(_rows(text, delimiter, strict=False), _MOST_ROWS_ABOVE_HEADER))
    for delimiter, rows in openings.items():
        for line, cells in rows:
            columns = _columns(cells)
            if "path" in columns and "label" in columns:
                return _Layout(delimiter, cells, line + 1, columns)
    for delimiter, rows in openings.items():
        match rows:
            case [(line, [image, _]), *_] if is_image_name(image):
                return _Layout(delimiter, ["", ""], line, {"path": 0, "label": 1})
    raise ValueError("it needs a header that names the columns path and label")


def _columns(cells: list[str]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    columns = {}
    for role, spellings in _HEADINGS.items():
        accepted = (role,) if role in headings else spellings
        found = [column for column, heading in enumerate(headings) if heading in accepted]
        if len(found) > 1:
            one, other = cells[found[0]], cells[found[1]]
            raise ValueError(f"both {one} and {other} could be the {role} column; name just one {role}")
        if found:
            columns[role] = found[0]
    return columns


def _entries(text: str, layout: _Layout, folder: Path) -> list[Entry]:
    entries = []
    label_of_path: dict[str, str] = {}
    first_of_group: dict[str | int, Entry] = {}
    for line, cells in _rows(text, layout.delimiter, strict=True):
        if line < layout.first_line or cells == layout.header:
            continue
        values = _values(line, cells, layout)
        path = str(folder / values["path"].replace("\\", "/"))
        entry = Entry(path, values["label"], SPLIT_BY_WORD[values.get("split", "train").lower()])
        if label_of_path.setdefault(path, entry.label) != entry.label:
            raise ValueError(f"line {line} gives {values['path']} a second label, but an image has one class")
        if "group" in values:
            # A row with no group is a group of its own.
            first = first_of_group.setdefault(values["group"] or line, entry._replace(group=len(first_of_group)))
            if first.part != entry.part:
                raise ValueError(f"line {line} puts the group {values['group']} in both {first.part} and {entry.part}")
            entry = entry._replace(group=first.group)
        entries.append(entry)
    return entries


def _values(line: int, cells: list[str], layout: _Layout) -> dict[str, str]:
    if any(cells[len(layout.header) :]):
        raise ValueError(f"line {line} has too many cells; quote any cell that contains {layout.delimiter!r}")
    values = {role: cells[column] if column < len(cells) else "" for role, column in layout.columns.items()}
    values |= {role: normal_label(cell) for role, cell in values.items() if role != "path"}
    for role in ("path", "label"):
        if not values[role]:
            raise ValueError(f"line {line} has no {role}")
    if values.get("split", "train").lower() not in SPLIT_BY_WORD:
        raise ValueError(f"line {line} has the split {values['split']!r}, which is none of train, val and test")
    return values
