"""The tables' cells as one or more numbers for each image."""

from archc.data.failures import reading
from archc.data.files.listing import Entry
from archc.data.layout import Layout
from archc.data.layouts.columns import is_label_heading, plain
from archc.data.layouts.listed import EXPECTED, Listed, Names, Reader, entries_of, lines_have
from archc.data.layouts.lists import places_in, vectors_of
from archc.data.layouts.numbers import Numbers
from archc.data.naming import some
from archc.data.tasks import VALUE

Row = list[str]


def number_reader(tables: list[Listed], layout: Layout) -> tuple[Names, Reader]:
    first = tables[0]
    vectors = vectors_of(entry.label for entry in entries_of(tables)) if len(first.headings) == 1 else {}
    own = places_in(vectors) if vectors else first.headings
    names, rows = _names(own, first.table.has_header and not vectors, layout), {}
    for listed in tables:
        with reading(listed.path, EXPECTED):
            rows[listed.path] = _rows(listed, own, vectors)
    whole = (row for each in rows.values() for row in each)
    columns = [Numbers.of(cells, first.usual_mark) for cells in zip(*whole, strict=True)]
    return names, lambda listed: _entries(listed, rows[listed.path], columns, names)


def _names(own: Names, are_headings: bool, layout: Layout) -> Names:
    """A model's, if there is one. A column that is called otherwise, and was not named, holds something else."""
    names = tuple(layout.target_names or (own if are_headings or len(own) > 1 else (VALUE,)))
    is_open = layout.label_column or not are_headings or names == (VALUE,) or all(map(is_label_heading, own))
    if len(names) != len(own) or not (is_open or list(map(plain, names)) == list(map(plain, own))):
        raise ValueError(f"it has {some(own)}, and not {some(names)}; name the columns with --label-column")
    return names


def _rows(listed: Listed, headings: Names, vectors: dict[str, Row]) -> list[Row]:
    if vectors:
        return [vectors.get(entry.label, [""] * len(headings)) for entry in listed.found.entries]
    places = [0] if len(headings) == len(listed.headings) == 1 else listed.places(headings)
    return [[str(entry.target[place]) for place in places] for entry in listed.found.entries]


def _entries(listed: Listed, rows: list[Row], columns: list[Numbers], names: Names) -> list[Entry | None]:
    entries: list[Entry | None] = []
    slips = []
    for line, row, entry in zip(listed.lines, rows, listed.found.entries, strict=True):
        odd = [(cell, column) for cell, column in zip(row, columns, strict=True) if cell not in column.values]
        if not odd:
            values = tuple(column.values[cell] for cell, column in zip(row, columns, strict=True))
            entries.append(entry._replace(label="", target=values))
            continue
        cell, column = odd[0]
        if cell in column.unsure:
            raise ValueError(
                f"line {line} has {cell}, which may have a decimal mark or a separator of thousands; "
                "save the numbers with a decimal point, and no separator"
            )
        entries.append(None)
        if any(row) or entry.part == "train":
            slips.append(f"{line} ({cell[:20] or 'empty'})")
    if slips:
        raise ValueError(f"{lines_have(slips)} no number for {some(names)}")
    return listed.checked(entries, "value")
