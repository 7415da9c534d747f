"""Which column of a table holds what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from archc.data.defects import means_defect, means_good
from archc.data.files.suffixes import is_image_name
from archc.data.layout import Layout
from archc.data.layouts.cells import NoLabelsError, Table
from archc.data.layouts.lists import BRACKETS, Lists
from archc.data.layouts.numbers import are_fractions, are_numbers
from archc.data.layouts.words import folded, split_of, vagueness
from archc.data.naming import some, words_of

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
_LIKELY_LISTS = ("tags", "genre", "genres", "categories", "attributes", "keywords", "findinglabels")
_MASKS = ("mask", "masks", "maskpath", "maskfile", "maskname", "groundtruth", "gt", "gtpath", "segmentation")
_LIKELY_SPLITS = ("subset", "set", "partition", "usage", "phase", "dataset", "splits", "stage")
_LIKELY_GROUPS = ("patient", "subject", "person", "participant", "lesion", "slide", "video", "session", "study", "case")
_LABEL_STUDIO = {"annotator", "annotationid", "createdat", "updatedat", "leadtime"}  # in each of its exports
_BOOKKEEPING = {"", "id", "index", "unnamed0", "agreement", "width", "height", *_LABEL_STUDIO}
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "t", "x", "✓", "✔", "wahr", "ja"), True),
    **dict.fromkeys(("false", "no", "n", "f", "", "falsch", "nein"), False),
}
_SAMPLE = 20
_SHARE_OF_SLIPS = 0.2


@dataclass(frozen=True)
class Columns:
    """By their places in the table."""

    path: int
    labels: list[int]  # of names, lists or numbers, or of zeros and ones for each class; none if all parts are good
    group: int | None
    splits: list[int]  # one of names, or flags such as is_valid
    unused: list[int]
    are_marks: bool
    mask: int | None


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
    labels = [plain(part) for name in _label_names(layout) for part in (name, *name.split(","))]
    labels = labels or [*_HEADINGS["label"], *_LIKELY_LABELS]
    return 0 if any(map(is_image_name, cells)) else sum(not headings.isdisjoint(names) for names in (paths, labels))


def _label_names(layout: Layout) -> Sequence[str]:
    return [layout.label_column] if isinstance(layout.label_column, str) else layout.label_column or ()


def is_label_heading(heading: str) -> bool:
    return plain(heading) in (*_HEADINGS["label"], "y", "value")


def is_label_studio(table: Table) -> bool:
    return set(map(plain, table.header)) >= {"annotator", "annotationid"}


def may_be_group(heading: str) -> bool:
    return plain(heading).removesuffix("id") in _LIKELY_GROUPS


def find_columns(table: Table, layout: Layout, is_image: Callable[[str], bool]) -> Columns:
    free = _Free(table)
    path, group, split = (free.given(role, getattr(layout, f"{role}_column")) for role in ("path", "group", "split"))
    labels = _given_labels(free, layout)
    masks = [column for column in free.called(_MASKS) if any(map(is_image_name, table.columns[column]))]
    mask = free.take(masks[0]) if masks and layout.task == "anomaly" else None
    if path is None:
        path = _path_column(free, is_image)
    # First, because a class may well be called train, or target.
    is_one_hot = not labels and layout.task != "number" and _is_one_hot(table, list(free.headings))
    labels = [free.take(column) for column in list(free.headings)] if is_one_hot else labels
    labels = labels or _named_labels(free, layout.task)
    if group is None and layout.group_by is None:
        group = free.named("group")
    has_label = bool(labels) or layout.task == "number"
    splits = _split_columns(free, has_label) if split is None else [split]
    labels = labels or [free.take(column) for column in _likely_labels(free, layout.task)]
    unused = [column for column in free.headings if any(table.columns[column])]
    are_binary = layout.task != "number" and all(_holds_marks(table.columns[column]) for column in labels)
    are_marks = is_one_hot or (are_binary and len(labels) > (layout.task != "labels"))
    return Columns(path, labels, group, splits, unused, are_marks, mask)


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
        self.check_one(role, columns)
        return self.take(columns[0])

    def check_one(self, role: str, columns: list[int]) -> None:
        if len(columns) > 1:
            one, other = (self.table.header[column] for column in columns[:2])
            raise ValueError(f"both {one} and {other} could be the {role} column; name one with --{role}-column")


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
    return not non_marks(cells)


def non_marks(cells: list[str]) -> set[str]:
    distinct = set(cells)
    return set() if distinct <= {"-1", "1"} else {cell for cell in distinct if truth(cell) is None}


def _holds_marks(cells: list[str]) -> bool:
    """But for some slips, which must not make a label vanish."""
    odd = non_marks(cells)
    return sum(cell in odd for cell in cells) <= _SHARE_OF_SLIPS * sum(map(bool, cells))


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


def _given_labels(free: _Free, layout: Layout) -> list[int]:
    """Those that the option names, or else a model's targets, if the table has them all."""
    given = _label_names(layout)
    names = [part.strip() for name in given for part in ([name] if name in free.table.header else name.split(","))]
    if len(given) == 1 and free.called([plain(given[0])]):
        names = list(given)
    if not names and layout.target_names and free.table.has_header:
        lacking = [name for name in layout.target_names if not free.called([plain(name)])]
        if 0 < 2 * len(lacking) <= len(layout.target_names):
            raise ValueError(f"it has no column {some(lacking)}")
        names = [] if lacking else list(layout.target_names)
    return [column for name in dict.fromkeys(names) if (column := free.given("label", name)) is not None]


def _named_labels(free: _Free, task: str | None) -> list[int]:
    found, columns = free.called(["label"]) or free.called(_HEADINGS["label"]), free.table.columns
    if task == "number" and any(are_numbers(columns[column]) for column in _left(free, task)):
        found = [column for column in found if are_numbers(columns[column])]
    if task == "labels":  # target may be one label of many
        found = [column for column in found if not _is_binary(columns[column])]
    return [free.only("label", found)] if found else []


def _left(free: _Free, task: str | None) -> list[int]:
    """The columns that might be learnt."""
    left = [column for column, name in free.headings.items() if name not in _BOOKKEEPING and not may_be_group(name)]
    sides = free.called(("width", "height"))
    return sorted(left + sides) if task == "number" and (len(sides) == 1 or not left) else left


def _likely_labels(free: _Free, task: str | None) -> list[int]:
    table, left = free.table, _left(free, task)
    if found := _CHOICES[task](free, left):
        return found
    if likely := free.called(_LIKELY_LABELS) or free.called(_LIKELY_LISTS if task == "labels" else ()):
        free.check_one("label", likely)
        return likely
    if _is_one_hot(table, binary := [column for column in left if _is_binary(table.columns[column])]):
        return binary
    if (marks := _marks(free, left)) and _only_list_them(table, set(left) - set(marks)):
        return marks
    if task == "anomaly" and not any(any(table.columns[column]) for column in left):
        return []
    if not left:
        raise NoLabelsError("it has no column of labels; name one with --label-column")
    if len(left) > 1:
        hint = ", or learn all of zeros and ones with --task labels" * (task is None and bool(marks))
        raise ValueError(f"any of {free.names(left)} could be the label column; name one with --label-column{hint}")
    cells = table.columns[left[0]]
    is_text = task in (None, "classes") and table.header[left[0]] != "2"
    if is_text and mostly_differ(cells) and (task or not (are_numbers(cells) or Lists.of(cells).combine_freely)):
        raise NoLabelsError(
            f"its column {free.names(left)} has {len(set(cells)):,} values in {len(cells):,} rows, which do not look "
            "like classes; if they are, name it with --label-column"
        )
    return left


def mostly_differ(cells: list[str]) -> bool:
    return len(cells) >= _SAMPLE and len(set(cells)) > len(cells) / 2


def _only_list_them(table: Table, columns: set[int]) -> bool:
    """Whether these say no more than columns of zeros and ones beside them would."""
    return all(Lists.of(table.columns[column][:_SAMPLE]).delimiter in (BRACKETS, "|") for column in columns)


def _numbers(free: _Free, left: list[int]) -> list[int]:
    """Without a header, other columns than the first are only taken if all hold numbers."""
    found = [column for column in left if are_numbers(free.table.columns[column])]
    if found != left and not free.table.has_header:
        return [column for column in found if column == left[0]]
    if found != left and len(found) > 1:
        raise ValueError(f"any of {free.names(found)} could be the target; name one or more with --label-column")
    return found


def _fractions(free: _Free, left: list[int]) -> list[int]:
    sides = [column for column in free.called(("width", "height")) if are_fractions(free.table.columns[column])]
    left = sorted(left + sides) if len(sides) == 1 else left
    found = [column for column in left if are_fractions(free.table.columns[column])]
    if found != left and len(found) > 1 and set(found) & set(free.called(_LIKELY_LABELS)):  # as y is, beside x
        return _numbers(free, left)
    return found if found == left else [column for column in found if column == left[0] and not free.table.has_header]


def _marks(free: _Free, left: list[int]) -> list[int]:
    found = [column for column in left if _holds_marks(free.table.columns[column])]
    return found if len(found) > 1 else []


def _verdicts(free: _Free, left: list[int]) -> list[int]:
    """The one column that is called good or defect, or else that has good among its cells."""
    header, columns = free.table.header, free.table.columns
    found = [column for column in left if means_good(header[column]) or means_defect(header[column])]
    found = found or [column for column in left if any(map(means_good, set(columns[column])))]
    return found if len(found) == 1 and not _is_one_hot(free.table, _marks(free, left)) else []


_CHOICES: dict[str | None, Callable[[_Free, list[int]], list[int]]] = {
    None: _fractions,
    "classes": lambda *_: [],
    "number": _numbers,
    "labels": _marks,
    "anomaly": _verdicts,
}
