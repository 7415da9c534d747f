"""From one table, or one for each split, to labelled files."""

from collections.abc import Iterable
from functools import cache, partial
from itertools import repeat
from pathlib import Path

from archc.data.failures import reading
from archc.data.files.listing import Entry, Folder, normal_label
from archc.data.files.suffixes import is_image_name
from archc.data.layout import Layout
from archc.data.layouts.cells import NoLabelsError, Table, read_table
from archc.data.layouts.columns import Columns, find_columns, is_label_studio, known_roles, may_be_group
from archc.data.layouts.found import Found
from archc.data.layouts.inspection import masks_beside
from archc.data.layouts.listed import EXPECTED, Listed
from archc.data.layouts.locating import Locator
from archc.data.layouts.meanings import interpreted
from archc.data.layouts.rows import cells_of, parts_of
from archc.data.layouts.words import UNLABELED
from archc.data.naming import some
from archc.errors import DataError

_NO_MASK = ("", "-", "na", "n/a", "nan", "none", "null")


def list_table(path: Path, layout: Layout, within: Folder | None = None, part: str = "train") -> Listed:
    """Relative paths start at the table's own folder, unless the layout names another."""
    locator = Locator(path.parent, within) if layout.image_dir is None else Locator(Path(layout.image_dir))
    with reading(path, EXPECTED):
        tests = is_image_name, locator.is_image
        table = read_table(path, layout.encoding, partial(known_roles, layout=layout), tests, layout.task)
        columns = find_columns(table, layout, locator.is_image)
        targets, parts = cells_of(table, columns), parts_of(table, columns, part)
        found = Found(tables=[str(path)])
        rows = _usable_rows(table, columns, targets, parts, found, needs_labels=layout.task != "anomaly")
        cells, parts = ([each[row] for row in rows] for each in (table.columns[columns.path], parts))
        targets = [targets[row] for row in rows]
        labels = list(map(cache(lambda own: normal_label(own[0]) if own else ""), targets))
        files, elsewhere = locator.locate(cells, labels, parts)
        if layout.task == "anomaly" and columns.mask is None:
            masks = masks_beside(files, [path for _, paths in locator.neighbours(files) for path in paths])
        else:
            masks = _masks(table, columns, rows, parts, locator)
        found.entries = list(map(Entry, files, labels, parts, repeat(None), targets, masks))
    _describe(table, columns, elsewhere, layout.task, found)
    groups = None if columns.group is None else [normal_label(table.columns[columns.group][row]) for row in rows]
    return Listed(table, columns, found, groups, [table.lines[row] for row in rows], locator)


def _usable_rows(
    table: Table, columns: Columns, targets: list[tuple[str, ...]], parts: list[str], found: Found, needs_labels: bool
) -> list[int]:
    """Without a split that has no labels at all, and what a labelling tool lists as not yet done."""
    if not targets:
        raise NoLabelsError("it lists no training images")
    labelled = {part for part, own in zip(parts, targets, strict=True) if any(own)}
    if not needs_labels:
        labelled |= set(parts) if columns.mask is not None else {"train"}
    if not labelled:
        raise NoLabelsError(f"line {table.lines[0]} has no label, nor has any other")
    is_export, usable = is_label_studio(table), (labelled | {"train"}) - {UNLABELED}
    if not is_export and usable.issuperset(parts) and all(table.columns[columns.path]):
        return list(range(len(parts)))
    rows, unlabelled, seen = [], [], set()
    for row, (line, cell) in enumerate(zip(table.lines, table.columns[columns.path], strict=True)):
        if not cell:
            raise ValueError(f"line {line} has no path")
        if parts[row] not in usable or (is_export and not any(targets[row])):
            unlabelled.append(line)
        elif not is_export or (cell, targets[row]) not in seen:  # it has a row for each annotator
            rows.append(row)
            seen.add((cell, targets[row]) if is_export else None)
    if not rows:
        raise NoLabelsError("it lists only unlabelled images")
    found.pass_over_rows(table.path, unlabelled)
    return rows


def _masks(table: Table, columns: Columns, rows: list[int], parts: list[str], locator: Locator) -> list[str | None]:
    masks: list[str | None] = [None] * len(rows)
    cells = [] if columns.mask is None else [table.columns[columns.mask][row] for row in rows]
    if places := [place for place, cell in enumerate(cells) if cell.lower() not in _NO_MASK]:
        files, _ = locator.locate([cells[p] for p in places], [""] * len(places), [parts[p] for p in places])
        for place, file in zip(places, files, strict=True):
            if not Path(file).is_file():
                raise ValueError(f"line {table.lines[rows[place]]} names the mask {cells[place]}, which is not there")
            masks[place] = file
    return masks


def _describe(table: Table, columns: Columns, elsewhere: str, task: str | None, found: Found) -> None:
    roles = {"paths": [columns.path], "targets" if task == "number" else "labels": columns.labels}
    roles |= {"masks": [] if columns.mask is None else [columns.mask]}
    roles |= {"groups": [] if columns.group is None else [columns.group], "splits": columns.splits}
    said = [f"{role} from {_named(table, used)}" for role, used in roles.items() if used]
    found.notes.append(f"{table.path}: {'; '.join(said + [f'images in {elsewhere}'] * bool(elsewhere))}")
    for name in (table.header[column] or str(column + 1) for column in columns.unused):
        hint = f"; --group-column {name} would keep each one's images together" * may_be_group(name)
        found.pass_over("column", name, "it is not used" + hint * (columns.group is None))


def _named(table: Table, columns: list[int]) -> str:
    return f"column{'s' * (len(columns) > 1)} {some(table.header[column] for column in columns)}"


def joined(tables: Iterable[Listed], layout: Layout) -> Found:
    """With the groups numbered across them."""
    tables = interpreted(list(tables), layout)
    found = Found(task=tables[0].found.task, target_names=tables[0].found.target_names)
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
