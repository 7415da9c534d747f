"""Which column of a table holds what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from archc.data.files.suffixes import is_image_name
from archc.data.layout import Layout
from archc.data.layouts.cells import NoLabelsError, Table
from archc.data.layouts.words import folded, split_of, vagueness, words_of
from archc.data.naming import some

# Without letter case and punctuation. A column with the role's own name wins over these.
_HEADINGS = {
    "path": ("path", "paths", "file", "filename", "filepath", "image", "imagename", "imagepath", "img"),
    "label": ("label", "labels", "class", "classname", "category", "target"),
    "group": ("group", "groups", "groupid"),
    "split": ("split",),
}
_LIKELY_PATHS = ("imageid", "imgid", "fileid", "idcode", "fname", "id", "name")  # the likeliest first
_LIKELY_LABELS = (
    "choice", "breed", "species", "diagnosis", "dx", "labelname", "classlabel", "classid", "labelid", "categoryid",
    "classes", "y",
)  # fmt: skip
_LIKELY_SPLITS = ("subset", "set", "partition", "usage", "phase", "dataset", "splits", "stage")
_LIKELY_GROUPS = ("patient", "subject", "person", "participant", "lesion", "slide", "video", "session", "study", "case")
_LABEL_STUDIO = {"annotator", "annotationid", "createdat", "updatedat", "leadtime"}  # in each of its exports
_BOOKKEEPING = {"", "id", "index", "unnamed0", "agreement", "width", "height", *_LABEL_STUDIO}
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t"), True),
    **dict.fromkeys(("false", "no", "n", "f", ""), False),
}
_SAMPLE = 20


@dataclass(frozen=True)
class Columns:
    """By their places in the table."""

    path: int
    labels: list[int]  # one of names, or one of zeros and ones for each class
    group: int | None
    splits: list[int]  # one of names, or flags such as is_valid
    unused: list[int]
    is_one_hot: bool


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))


@lru_cache(256)
def truth(cell: str) -> bool | None:
    try:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _TRUTHS.get(cell.lower())


def known_roles(cells: list[str], layout: Layout) -> int:
    """How many of the path and the label a row names, if it is a header."""
    headings = set(map(plain, cells))
    paths = [plain(layout.path_column)] if layout.path_column else (*_HEADINGS["path"], *_LIKELY_PATHS[:-1])
    labels = [plain(layout.label_column)] if layout.label_column else (*_HEADINGS["label"], *_LIKELY_LABELS)
    return 0 if any(map(is_image_name, cells)) else sum(not headings.isdisjoint(names) for names in (paths, labels))


def is_label_studio(table: Table) -> bool:
    return set(map(plain, table.header)) >= {"annotator", "annotationid"}


def may_be_group(heading: str) -> bool:
    return plain(heading).removesuffix("id") in _LIKELY_GROUPS


def find_columns(table: Table, layout: Layout, is_image: Callable[[str], bool]) -> Columns:
    free = _Free(table)
    path, label, group, split = (free.given(role, getattr(layout, f"{role}_column")) for role in _HEADINGS)
    if path is None:
        path = _path_column(free, is_image)
    # First, because a class may well be called train, or target.
    is_one_hot = label is None and _is_one_hot(table, list(free.headings))
    labels = [free.take(column) for column in list(free.headings)] if is_one_hot else []
    if label is None:
        label = free.named("label")
    if group is None and layout.group_by is None:
        group = free.named("group")
    splits = _split_columns(free, has_label=label is not None) if split is None else [split]
    if label is None and not labels:
        labels = _label_columns(free)
    labels = labels if label is None else [label]
    unused = [column for column in free.headings if any(table.columns[column])]
    return Columns(path, labels, group, splits, unused, is_one_hot or len(labels) > 1)


class _Free:
    """The columns that have no role yet."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.headings = {n: plain(name) for n, name in enumerate(table.header) if name or any(table.columns[n])}

    def take(self, column: int) -> int:
        del self.headings[column]
        return column

    def called(self, names: Sequence[str]) -> list[int]:
        return [column for column, heading in self.headings.items() if heading in names]

    def names(self, columns: Sequence[int]) -> str:
        return some(self.table.header[column] for column in columns)

    def given(self, role: str, name: str | None) -> int | None:
        if name is None:
            return None
        found = [column for column in self.headings if self.table.header[column] == name] or self.called([plain(name)])
        if not found:
            taken = plain(name) in map(plain, self.table.header)
            raise NoLabelsError(
                f"its column {name} cannot have two roles"
                if taken
                else f"it has no column {name} for --{role}-column; its columns are {some(self.table.header)}"
            )
        return self.only(role, found)

    def named(self, role: str) -> int | None:
        found = self.called([role]) or self.called(_HEADINGS[role])
        return self.only(role, found) if found else None

    def only(self, role: str, columns: list[int]) -> int:
        if len(columns) > 1:
            one, other = (self.table.header[column] for column in columns[:2])
            raise ValueError(f"both {one} and {other} could be the {role} column; name one with --{role}-column")
        return self.take(columns[0])


def _path_column(free: _Free, is_image: Callable[[str], bool]) -> int:
    def passing(test: Callable[[str], bool]) -> list[int]:
        return [column for column in free.headings if any(map(test, free.table.columns[column][:_SAMPLE]))]

    if (column := free.named("path")) is not None:
        return column
    by_name = next(filter(None, (free.called([name]) for name in _LIKELY_PATHS)), [])
    if found := passing(is_image_name) or by_name or passing(is_image):
        return free.only("path", found)
    raise NoLabelsError(f"none of its columns ({some(free.table.header)}) names images; name one with --path-column")


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    if table.path.name == "_classes.csv":  # Roboflow's
        return bool(columns) and all(_is_binary(table.columns[column]) for column in columns)
    if len(columns) < 2 or not table.lines or not all(_is_binary(table.columns[column]) for column in columns):
        return False
    rows = zip(*(table.columns[column] for column in columns), strict=True)
    return all(sum(bool(truth(cell)) for cell in row) == 1 for row in rows)


def _is_binary(cells: list[str]) -> bool:
    return all(truth(cell) is not None for cell in set(cells))


def _split_columns(free: _Free, has_label: bool) -> list[int]:
    if (column := free.named("split")) is not None:
        return [column]
    named, flags = [], []
    for column, heading in free.headings.items():
        name, cells = free.table.header[column], free.table.columns[column]
        values = set(cells)
        parts = {split_of(value) if vagueness(value) < 2 else None for value in values} if len(values) < 20 else set()
        if (heading in _LIKELY_SPLITS and parts - {None}) or (
            "train" in parts and None not in parts and len(parts) > 1
        ):
            named.append(column)
        elif flagged_split(name) and (has_label or heading.startswith(("is", "in", "for"))) and _is_binary(cells):
            flags.append(column)
    return [free.only("split", named)] if named else [free.take(column) for column in flags]


def flagged_split(heading: str) -> str | None:
    """The split that a column such as is_valid or is_training_image marks."""
    name = "_".join(word for word in words_of(heading) if word not in ("is", "in", "for")).removeprefix("is")
    part = split_of(name) if vagueness(name) < 2 else None
    return part if part in ("train", "validation", "test") else None


def _label_columns(free: _Free) -> list[int]:
    table = free.table
    if likely := free.called(_LIKELY_LABELS):
        return [free.only("label", likely)]
    left = [column for column, name in free.headings.items() if name not in _BOOKKEEPING and not may_be_group(name)]
    if not left:
        raise NoLabelsError("it has no column of labels; name one with --label-column")
    binary = [column for column in left if _is_binary(table.columns[column])]
    if _is_one_hot(table, binary):
        left = binary
    if len(left) > 1 and binary != left:
        raise ValueError(f"any of {free.names(left)} could be the label column; name one with --label-column")
    rows, distinct = len(table.lines), len(set(table.columns[left[0]]))
    if rows >= _SAMPLE and distinct > rows / 2 and table.header[left[0]] != "2":
        raise NoLabelsError(
            f"its column {free.names(left)} has {distinct:,} values in {rows:,} rows, which do not look like classes; "
            "if they are, name it with --label-column"
        )
    return [free.take(column) for column in left]
