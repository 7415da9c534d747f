"""What each row of a table says: its label and its split."""

from functools import cache

from archc.data.files.listing import normal_label
from archc.data.layouts.cells import Table
from archc.data.layouts.columns import Columns, flagged_split, truth
from archc.data.layouts.words import split_of


def labels_of(table: Table, columns: Columns) -> list[str]:
    """Empty where a row has none."""
    if columns.is_one_hot:
        return _marked(table, columns.labels)
    cells = table.columns[columns.labels[0]]
    for line, cell in zip(table.lines, cells, strict=True):
        if cell.startswith(('["', '{"', "[{")) or (cell.startswith("[") and "json" in table.path.suffix):
            raise ValueError(f"line {line} has the label {cell[:60]}, but an image has one class")
    return list(map(cache(normal_label), cells))


def _marked(table: Table, columns: list[int]) -> list[str]:
    labels = [""] * len(table.lines)
    for column in columns:
        name = normal_label(table.header[column])
        for row in (row for row, cell in enumerate(table.columns[column]) if truth(cell)):
            if labels[row]:
                raise ValueError(
                    f"line {table.lines[row]} marks both {labels[row]} and {name}, but an image has one class; "
                    "to learn a single column, name it with --label-column"
                )
            labels[row] = name
    return labels


def parts_of(table: Table, columns: Columns, default: str) -> list[str]:
    parts = [default] * len(table.lines)
    for column in columns.splits:
        heading, cells = table.header[column], table.columns[column]
        flagged = flagged_split(heading)
        meanings = {cell: _meaning(normal_label(cell), flagged) for cell in set(cells)}
        for row, cell in enumerate(cells):
            if (meaning := meanings[cell]) is None:
                raise ValueError(
                    f"line {table.lines[row]} has the split {cell!r}, which is none of train, val and test"
                )
            if meaning == "not train":
                parts[row] = "test" if parts[row] == "train" else parts[row]
            elif meaning:
                parts[row] = meaning
    return parts


def _meaning(cell: str, flagged: str | None) -> str | None:
    """Empty if it leaves the row's split open."""
    if flagged is None or truth(cell) is None:
        return split_of(cell)
    if truth(cell):
        return flagged
    return "not train" if flagged == "train" else ""
