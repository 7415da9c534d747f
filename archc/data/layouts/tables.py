"""From one table, or one for each split, to labelled files."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archc.data.failures import reading
from archc.data.files.listing import Entry, Folder, normal_label
from archc.data.files.suffixes import is_image_name
from archc.data.layout import Layout
from archc.data.layouts.cells import NoLabelsError, Table, read_table
from archc.data.layouts.columns import Columns, find_columns, is_label_studio, known_roles, may_be_group
from archc.data.layouts.found import Found
from archc.data.layouts.locating import Locator
from archc.data.layouts.rows import labels_of, parts_of
from archc.data.layouts.words import UNLABELED
from archc.data.naming import some
from archc.errors import DataError


@dataclass(frozen=True)
class Listed:
    """One table's images."""

    path: Path
    found: Found
    groups: list[str] | None  # their names, one for each entry
    lines: list[int]
    has_splits: bool
    locator: Locator


def list_table(path: Path, layout: Layout, within: Folder | None = None, part: str = "train") -> Listed:
    """Relative paths start at the table's own folder, unless the layout names another."""
    locator = Locator(path.parent, within) if layout.image_dir is None else Locator(Path(layout.image_dir))
    with reading(path, "a table of images and labels"):
        table = read_table(
            path, layout.encoding, partial(known_roles, layout=layout), (is_image_name, locator.is_image)
        )
        columns = find_columns(table, layout, locator.is_image)
        cells, labels, parts = table.columns[columns.path], labels_of(table, columns), parts_of(table, columns, part)
        found = Found(tables=[str(path)])
        rows = _labelled_rows(table, columns, labels, parts, found)
        cells, labels, parts = ([values[row] for row in rows] for values in (cells, labels, parts))
        files, elsewhere = locator.locate(cells, labels, parts)
        found.entries = list(map(Entry, files, labels, parts))
        lines, label_of_file = [table.lines[row] for row in rows], dict(zip(files[::-1], labels[::-1], strict=True))
        for line, cell, file, label in zip(lines, cells, files, labels, strict=True):
            if label_of_file[file] != label:
                raise ValueError(f"line {line} gives {cell} a second label, but an image has one class")
    _describe(table, columns, elsewhere, found)
    groups = None if columns.group is None else [normal_label(table.columns[columns.group][row]) for row in rows]
    return Listed(path, found, groups, lines, bool(columns.splits), locator)


def _labelled_rows(table: Table, columns: Columns, labels: list[str], parts: list[str], found: Found) -> list[int]:
    """A training row must have its label, unless a labelling tool wrote the table."""
    if not labels:
        raise NoLabelsError("it lists no training images")
    if not any(labels):
        raise NoLabelsError(f"line {table.lines[0]} has no label, nor has any other")
    is_export = is_label_studio(table)
    rows, unlabelled, seen = [], [], set()
    for row, (line, cell) in enumerate(zip(table.lines, table.columns[columns.path], strict=True)):
        if not cell:
            raise ValueError(f"line {line} has no path")
        if not labels[row] and parts[row] == "train" and not (is_export or columns.is_one_hot):
            raise ValueError(f"line {line} has no label")
        if not labels[row] or parts[row] == UNLABELED:
            unlabelled.append(line)
        elif not is_export or (cell, labels[row]) not in seen:  # it has a row for each annotator
            rows.append(row)
            seen.add((cell, labels[row]) if is_export else None)
    if not rows:
        raise NoLabelsError("it lists only unlabelled images")
    if unlabelled:
        found.pass_over("rows", f"of {table.path} at lines {some(unlabelled)}", "they have no label", len(unlabelled))
    return rows


def _describe(table: Table, columns: Columns, elsewhere: str, found: Found) -> None:
    roles = {"paths": [columns.path], "classes" if columns.is_one_hot else "labels": columns.labels}
    roles |= {"groups": [] if columns.group is None else [columns.group], "splits": columns.splits}
    said = [f"{role} from {_named(table, used)}" for role, used in roles.items() if used]
    found.notes.append(f"{table.path}: {'; '.join(said + [f'images in {elsewhere}'] * bool(elsewhere))}")
    for name in (table.header[column] or str(column + 1) for column in columns.unused):
        hint = f"; --group-column {name} would keep each one's images together" * may_be_group(name)
        found.pass_over("column", name, "it is not used" + hint * (columns.group is None))


def _named(table: Table, columns: list[int]) -> str:
    return f"column{'s' * (len(columns) > 1)} {some(table.header[column] for column in columns)}"


def joined(tables: Iterable[Listed]) -> Found:
    """With the groups numbered across them."""
    tables, found = list(tables), Found()
    first_of_group: dict[object, Entry] = {}
    for listed in tables:
        found.notes += listed.found.notes
        found.passed_over = list(dict.fromkeys(found.passed_over + listed.found.passed_over))
        found.tables += listed.found.tables
        if all(table.groups is None for table in tables):
            found.entries += listed.found.entries
            continue
        for row, entry in enumerate(listed.found.entries):
            name = listed.groups[row] if listed.groups else ""
            # A row with no group is a group of its own.
            first = first_of_group.setdefault(name or (listed.path, row), entry._replace(group=len(first_of_group)))
            if first.part != entry.part:
                raise DataError(
                    f"in {listed.path}, line {listed.lines[row]} puts the group {name} in both {first.part} "
                    f"and {entry.part}, so the score would flatter; keep each group in one split"
                )
            found.entries.append(entry._replace(group=first.group))
    if not any(entry.part == "train" for entry in found.entries):
        raise DataError(f"{some(table.path for table in tables)} lists no training images")
    return found
