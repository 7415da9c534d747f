"""What each row of a table says: its label and its split."""

from itertools import compress

from archc.data.files.listing import normal_label
from archc.data.layouts.cells import Table
from archc.data.layouts.columns import Columns, flagged_split, non_marks, truth
from archc.data.layouts.words import split_of
from archc.data.naming import some


def cells_of(table: Table, columns: Columns) -> list[tuple[str, ...]]:
    """Each row's cells in the columns of labels; or of marks, the names of those that are set."""
    own = [table.columns[column] for column in columns.labels]
    if not columns.are_marks:
        return list(zip(*own, strict=True)) if own else [()] * len(table.lines)
    for column, cells in zip(columns.labels, own, strict=True):
        if odd := non_marks(cells):
            lines = (f"{line} ({cell[:20]})" for line, cell in zip(table.lines, cells, strict=True) if cell in odd)
            raise ValueError(f"its column {table.header[column]} has neither 0 nor 1 at line {some(lines)}")
    names = [normal_label(table.header[column]) for column in columns.labels]
    return [tuple(compress(names, map(truth, cells))) for cells in zip(*own, strict=True)]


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
