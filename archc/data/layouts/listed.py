"""One table's images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from archc.data.files.listing import Entry, normal_label
from archc.data.layouts.cells import Table
from archc.data.layouts.columns import Columns, mostly_differ
from archc.data.layouts.found import Found
from archc.data.layouts.locating import Locator

EXPECTED = "a table of images and labels"


@dataclass(frozen=True)
class Listed:
    """Until it is interpreted, each entry's `target` holds its row's cells, and its `label` the first of them."""

    table: Table
    columns: Columns
    found: Found
    groups: list[str] | None  # their names, one for each entry
    lines: list[int]
    locator: Locator

    @property
    def path(self) -> Path:
        return self.table.path

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(normal_label(self.table.header[column]) for column in self.columns.labels)

    @property
    def usual_mark(self) -> str:
        """Spreadsheets save with semicolons where the comma is the decimal mark."""
        return "," if self.table.delimiter == ";" else ""

    @cached_property
    def has_plain_classes(self) -> bool:
        """Beside class folders or such a table, any other table is likelier to hold boxes or measurements."""
        entries = self.found.entries
        labels = [entry.label for entry in entries]
        if any(len(e.target) > 1 or not (e.label or e.part != "train" or self.columns.are_marks) for e in entries):
            return False
        return not mostly_differ(labels) and len({e[:2] for e in entries}) == len({e.path for e in entries})

    def with_entries(self, entries: Sequence[Entry | None]) -> "Listed":
        """In the place of its own. The rows that get None are left out."""
        rows = [row for row, entry in enumerate(entries) if entry]
        found = replace(self.found, entries=list(filter(None, entries)))
        groups = self.groups and [self.groups[row] for row in rows]
        return replace(self, found=found, groups=groups, lines=[self.lines[row] for row in rows])
