"""One table's images."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

from archc.data.files.listing import Entry, normal_label
from archc.data.layouts.cells import Table
from archc.data.layouts.columns import Columns, is_label_studio, mostly_differ, plain
from archc.data.layouts.found import Found
from archc.data.layouts.locating import Locator
from archc.data.naming import some

EXPECTED = "a table of images and labels"
_SHARE_WITH_SEVERAL = 0.1  # of the images; fewer with a second row are likelier to be slips

Names = tuple[str, ...]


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

    @property
    def repeats_images(self) -> bool:
        """Whether it has a row for each label of an image."""
        if self._lists_each_once:
            return False
        counts = Counter(path for path, _ in {entry[:2] for entry in self.found.entries})
        repeated = sum(count > 1 for count in counts.values())
        return repeated >= max(2, _SHARE_WITH_SEVERAL * len(counts)) and not is_label_studio(self.table)

    @cached_property
    def _lists_each_once(self) -> bool:
        return len({entry.path for entry in self.found.entries}) == len(self.lines)

    def places(self, names: Sequence[str]) -> list[int]:
        """Among its headings, in any letter case."""
        places = {plain(name): n for n, name in enumerate(self.headings)} | {
            name: n for n, name in enumerate(self.headings)
        }
        if lacking := [name for name in names if name not in places and plain(name) not in places]:
            raise ValueError(f"it has no column {some(lacking)}")
        return [places[name if name in places else plain(name)] for name in names]

    def checked(
        self, entries: list[Entry | None], what: str, hint: str = "", may_lack: bool = False
    ) -> list[Entry | None]:
        """That no training row lacks its label or value, and that no image has two."""
        lacking = [row for row, entry in enumerate(entries) if not entry]
        if not may_lack and (lines := [self.lines[row] for row in lacking if self.found.entries[row].part == "train"]):
            raise ValueError(f"{lines_have(lines)} no {what}{hint}")
        self.found.pass_over_rows(self.path, [self.lines[row] for row in lacking])
        if self._lists_each_once:
            return entries
        said: dict[str, object] = {}
        for line, entry in zip(self.lines, entries, strict=True):
            if entry and said.setdefault(entry.path, own := entry.label or entry.target) != own:
                name = self.table.columns[self.columns.path][self.table.lines.index(line)]
                raise ValueError(f"line {line} gives {name} a second {what}{hint}")
        return entries

    def with_entries(self, entries: Sequence[Entry | None]) -> "Listed":
        """In the place of its own. The rows that get None are left out."""
        found = replace(self.found, entries=list(filter(None, entries)))
        groups = self.groups and list(compress(self.groups, entries))
        return replace(self, found=found, groups=groups, lines=list(compress(self.lines, entries)))


Reader = Callable[[Listed], Sequence[Entry | None]]  # with None for the rows to leave out


def entries_of(tables: Sequence[Listed]) -> list[Entry]:
    return [entry for listed in tables for entry in listed.found.entries]


def lines_have(lines: Sequence[object]) -> str:
    return f"line {lines[0]} has" if len(lines) == 1 else f"lines {some(lines)} have"
