"""The tables' cells as any number of labels for each image."""

from functools import partial
from itertools import compress

from archc.data.files.listing import Entry
from archc.data.layout import Layout
from archc.data.layouts.listed import Listed, Names, Reader, entries_of
from archc.data.layouts.lists import BRACKETS, SPACE, Lists, are_marks, places_in, vectors_of


def label_reader(tables: list[Listed], layout: Layout) -> tuple[Names, Reader]:
    first, names = tables[0], tuple(layout.target_names or ())
    if first.columns.are_marks and not names:
        # A column of empty cells is no label.
        filled = (any(first.table.columns[column]) for column in first.columns.labels)
        names = tuple(compress(first.headings, filled))
    entries = entries_of([listed for listed in tables if not listed.columns.are_marks])
    cells = {str(cell) for entry in entries for cell in entry.target}
    lists = Lists.of(cells, names)
    has_one_a_cell = len(first.headings) > 1 or first.repeats_images
    if lists.delimiter == SPACE and (has_one_a_cell or not lists.share_labels) and not _know(names, lists):
        lists = Lists.of(cells, cells)
    if (vectors := vectors_of(cells)) and are_marks(vectors):
        names = names or places_in(vectors)
        if len(names) != len(places_in(vectors)):
            raise ValueError(f"its lists of zeros and ones should have {len(names):,} items")
        lists.labels.update({cell: tuple(compress(names, map(float, own))) for cell, own in vectors.items()})
    elif lists.delimiter not in ("", BRACKETS):
        if (mixed := lists.undivided) and mixed not in names:
            raise ValueError(f"its lists have {lists.delimiter} between their labels, unlike {mixed!r}; use one mark")
        first.found.notes.append(f"labels: divided at each {'space' if lists.delimiter == SPACE else lists.delimiter}")
    return names, partial(_entries, names=names, lists=lists)


def _know(names: Names, lists: Lists) -> bool:
    """Whether dividing a cell gives a label that a model has."""
    return not {name for own in lists.labels.values() if len(own) > 1 for name in own}.isdisjoint(names)


def _entries(listed: Listed, names: Names, lists: Lists) -> list[Entry | None]:
    """An image's first row gets the labels of all its rows."""
    meanings = lists.labels
    if listed.columns.are_marks:
        spellings = dict(zip(listed.places(names), names, strict=True))
        meanings = {heading: (spellings.get(place, heading),) for place, heading in enumerate(listed.headings)}
    labels: dict[tuple[str, str], list[str]] = {}
    for entry in listed.found.entries:
        labels.setdefault((entry.path, entry.part), []).extend(n for cell in entry.target for n in meanings[str(cell)])
    if bare := sum(not own for own in labels.values()):
        listed.found.notes.append(f"{listed.path}: {bare:,} of the images list no label, and count as having none")
    merged = ((entry, labels.pop((entry.path, entry.part), None)) for entry in listed.found.entries)
    return [None if own is None else entry._replace(label="", target=tuple(own)) for entry, own in merged]
