"""What the tables' cells mean: classes, numbers, lists of labels, or good parts and defects."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from archc.data.defects import good_or_defect, means_defect, means_good
from archc.data.failures import reading
from archc.data.files.listing import Entry
from archc.data.layout import Layout
from archc.data.layouts.columns import is_label_heading, is_label_studio, plain
from archc.data.layouts.listed import EXPECTED, Listed
from archc.data.layouts.lists import BRACKETS, SPACE, Lists, items_of
from archc.data.layouts.numbers import Numbers, are_fractions
from archc.data.layouts.recognition import Recognised, recognised
from archc.data.masks import label_of_mask
from archc.data.naming import some

_SHARE_WITH_SEVERAL = 0.1  # of the images; fewer with a second row are likelier to be slips

Names = tuple[str, ...]
Reader = Callable[[Listed], Sequence[Entry | None]]  # with None for the rows to leave out


def interpreted(tables: list[Listed], layout: Layout) -> list[Listed]:
    """All in the same way, which the first one, for training, decides."""
    with reading(tables[0].path, EXPECTED):
        task, note = Recognised(layout.task) if layout.task else _recognised(tables)
        names, read = _READERS[task](tables, layout)
    done = []
    for listed in tables:
        with reading(listed.path, EXPECTED):
            done.append(listed.with_entries(read(listed)))
    done[0].found.task, done[0].found.target_names = task, names
    done[-1].found.notes += [note] * bool(note)
    return done


def _entries(tables: Sequence[Listed]) -> Iterator[Entry]:
    return (entry for listed in tables for entry in listed.found.entries)


def _recognised(tables: list[Listed]) -> Recognised:
    first, several = tables[0], Recognised("labels", "task: labels, since images have several")
    if first.columns.are_marks:
        return several if any(len(entry.target) > 1 for entry in _entries(tables)) else Recognised()
    if len(first.headings) > 1:
        if any(are_fractions(first.table.columns[column]) for column in first.columns.labels):
            return Recognised("number", "task: number, since the targets have fractions")
        raise ValueError(f"say with --task number or --task labels what its columns {some(first.headings)} hold")
    if vectors := _vectors(tables):
        return (
            Recognised("number", "task: number, since the targets have fractions") if _fractions(vectors) else several
        )
    found = recognised([entry.label for entry in _entries(tables)], first.headings[0], first.usual_mark)
    if found.task != "classes":
        return found
    if _repeats_images(first):
        return several
    training = {entry.label for entry in _entries(tables) if entry.part == "train"}
    if len(training) == 1 and means_good(*training) and any(entry.label not in training for entry in _entries(tables)):
        return Recognised("anomaly", "task: anomaly, since only good parts are listed for training")
    return found


def _repeats_images(listed: Listed) -> bool:
    counts = Counter(path for path, _ in {entry[:2] for entry in listed.found.entries})
    repeated = sum(count > 1 for count in counts.values())
    return repeated >= max(2, _SHARE_WITH_SEVERAL * len(counts)) and not is_label_studio(listed.table)


def _vectors(tables: Sequence[Listed]) -> dict[str, list[str]]:
    """The items of each cell, if all are lists of one length with fractions, or with only zeros and ones."""
    cells = {entry.label for entry in _entries(tables)} - {""}
    if not all(cell.startswith("[") and cell.endswith("]") for cell in cells):
        return {}
    items = {cell: items_of(cell) for cell in cells}
    are_marks = {item for own in items.values() for item in own} <= {"0", "1", "0.0", "1.0"}
    return items if len(set(map(len, items.values()))) == 1 and (are_marks or _fractions(items)) else {}


def _fractions(vectors: dict[str, list[str]]) -> bool:
    return are_fractions([item for own in vectors.values() for item in own])


def _classes(tables: list[Listed], _: Layout) -> tuple[Names, Reader]:
    return (), _one_class


def _one_class(listed: Listed) -> list[Entry | None]:
    entries, are_marks = listed.found.entries, listed.columns.are_marks
    if len(listed.headings) > 1 and not are_marks:
        raise ValueError(f"an image has one class, but the columns {some(listed.headings)} are named for it")
    is_json = "json" in listed.path.suffix
    for line, entry in zip(listed.lines, entries, strict=True):
        if len(entry.target) > 1:
            raise ValueError(
                "line {} marks both {} and {}, but an image has one class; ".format(line, *entry.target)
                + "learn them all with --task labels, or name a single column with --label-column"
            )
        if entry.label.startswith(('["', '{"', "[{")) or (is_json and entry.label.startswith("[")):
            raise ValueError(f"line {line} has the label {entry.label[:60]}, but an image has one class{_OR_LABELS}")
    return _checked(listed, [entry if entry.label else None for entry in entries], "label", _OR_LABELS, are_marks)


_OR_LABELS = "; --task labels allows any number"


def _checked(
    listed: Listed, entries: list[Entry | None], what: str, hint: str = "", may_lack: bool = False
) -> list[Entry | None]:
    """That no training row lacks its label or value, and that no image has two."""
    lacking = [
        (line, own.part) for line, own, new in zip(listed.lines, listed.found.entries, entries, strict=True) if not new
    ]
    if not may_lack and (lines := [line for line, part in lacking if part == "train"]):
        raise ValueError(f"{_lines(lines)} no {what}{hint}")
    listed.found.pass_over_rows(listed.path, [line for line, _ in lacking])
    first: dict[str, Entry] = {}
    for line, entry in zip(listed.lines, entries, strict=True):
        if entry and _said(first.setdefault(entry.path, entry)) != _said(entry):
            name = listed.table.columns[listed.columns.path][listed.table.lines.index(line)]
            raise ValueError(f"line {line} gives {name} a second {what}{hint}")
    return entries


def _said(entry: Entry) -> object:
    return entry.label or entry.target


def _lines(lines: list[int]) -> str:
    return f"line {lines[0]} has" if len(lines) == 1 else f"lines {some(lines)} have"


def _numbers(tables: list[Listed], layout: Layout) -> tuple[Names, Reader]:
    first = tables[0]
    vectors = _vectors(tables) if len(first.headings) == 1 else {}
    own = tuple(map(str, range(len(next(iter(vectors.values())))))) if vectors else first.headings
    names = tuple(layout.target_names or (("value",) if len(own) == 1 and not first.table.has_header else own))
    is_nameless = not first.table.has_header or names == ("value",) or (len(own) == 1 and is_label_heading(own[0]))
    is_other = list(map(plain, names)) != list(map(plain, own)) and not (layout.label_column or is_nameless or vectors)
    if len(names) != len(own) or is_other:
        raise ValueError(f"it has {some(own)}, and not {some(names)}; name the columns with --label-column")

    def cells(listed: Listed) -> list[Sequence[str]]:
        if vectors:
            return [vectors.get(entry.label, [""] * len(own)) for entry in listed.found.entries]
        order = _places(listed, own) if len(own) > 1 or len(listed.headings) > 1 else [0]
        return [[str(entry.target[place]) for place in order] for entry in listed.found.entries]

    def read(listed: Listed) -> list[Entry | None]:
        rows = cells(listed)
        if unsure := [
            (n, cell) for n, column in enumerate(columns) for cell in column.unsure if any(r[n] == cell for r in rows)
        ][:1]:
            ((n, cell),) = unsure
            raise ValueError(
                f"line {listed.lines[[row[n] for row in rows].index(cell)]} has {cell}, which may have a decimal mark "
                "or a separator of thousands; save the numbers with a decimal point, and no separator"
            )
        values = [tuple(map(dict.get, (column.values for column in columns), row)) for row in rows]
        entries = listed.found.entries
        odd = [
            f"{line} ({row[own.index(None)][:20] or 'empty'})"
            for line, row, own, entry in zip(listed.lines, rows, values, entries, strict=True)
            if None in own and (any(row) or entry.part == "train")
        ]
        if odd:
            raise ValueError(f"{_lines(odd)} no number for {some(names)}")
        read = [None if None in v else e._replace(label="", target=v) for e, v in zip(entries, values, strict=True)]
        return _checked(listed, read, "value")

    alike = [
        listed
        for listed in tables
        if vectors or len(own) == len(listed.headings) == 1 or set(own) <= set(listed.headings)
    ]
    rows = [row for listed in alike for row in cells(listed)]
    columns = [Numbers.of(column, first.usual_mark) for column in zip(*rows, strict=True)]
    return names, read


def _places(listed: Listed, names: Sequence[str]) -> list[int]:
    if lacking := [name for name in names if name not in listed.headings]:
        raise ValueError(f"it has no column {some(lacking)}")
    return [listed.headings.index(name) for name in names]


def _labels(tables: list[Listed], layout: Layout) -> tuple[Names, Reader]:
    first, names = tables[0], tuple(layout.target_names or ())
    if first.columns.are_marks:
        filled = {
            name
            for each in tables
            for name, c in zip(each.headings, each.columns.labels, strict=True)
            if any(each.table.columns[c])
        }
        names = names or tuple(name for name in first.headings if name in filled)
    cells = {
        str(cell)
        for listed in tables
        if not listed.columns.are_marks
        for e in listed.found.entries
        for cell in e.target
    }
    lists = Lists.of(cells, names)
    if lists.delimiter == SPACE and (
        len(first.headings) > 1 or _repeats_images(first) or not (lists.share_labels or names)
    ):
        lists = Lists.of(cells, cells)
    if lists.delimiter == BRACKETS and (vectors := _vectors(tables)):
        names = names or tuple(map(str, range(len(next(iter(vectors.values()))))))
        lists.labels.update(
            {c: tuple(n for n, x in zip(names, own, strict=True) if float(x)) for c, own in vectors.items()}
        )
    elif lists.delimiter not in ("", BRACKETS):
        first.found.notes.append(f"labels: divided at each {'space' if lists.delimiter == SPACE else lists.delimiter}")

    def read(listed: Listed) -> list[Entry | None]:
        """An image's first row gets the labels of all its rows."""
        if listed.columns.are_marks:
            _places(listed, names)
        labels: dict[tuple[str, str], list[str]] = {}
        for entry in listed.found.entries:
            cells = map(str, entry.target)
            own = cells if listed.columns.are_marks else (name for cell in cells for name in lists.labels[cell])
            labels.setdefault((entry.path, entry.part), []).extend(own)
        if bare := sum(not own for own in labels.values()):
            listed.found.notes.append(f"{listed.path}: {bare:,} of the images have no label, and count as having none")
        merged = ((entry, labels.pop((entry.path, entry.part), None)) for entry in listed.found.entries)
        return [None if own is None else entry._replace(label="", target=tuple(own)) for entry, own in merged]

    return names, read


def _verdicts(tables: list[Listed], _: Layout) -> tuple[Names, Reader]:
    def read(listed: Listed) -> list[Entry | None]:
        heading = "" if listed.columns.are_marks else "".join(listed.headings)
        labels = {entry.label for entry in listed.found.entries} - {""}
        meanings = {}
        if means_good(heading) or means_defect(heading):
            meanings = good_or_defect(labels, (), heading)
        blank_is_good = means_defect(heading) or listed.columns.mask is not None or not labels
        blank_is_good |= listed.columns.are_marks and not any(map(means_good, listed.headings))

        def verdict(entry: Entry) -> Entry:
            label = meanings.get(entry.label, entry.label) or (label_of_mask(entry.mask) if blank_is_good else "")
            return entry._replace(label=label, target=())

        entries = [entry if entry.label else None for entry in map(verdict, listed.found.entries)]
        return _checked(listed, entries, "label")

    return (), read


_READERS = {"classes": _classes, "number": _numbers, "labels": _labels, "anomaly": _verdicts}
