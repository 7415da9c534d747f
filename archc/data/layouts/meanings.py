"""What the tables' cells mean: classes, numbers, lists of labels, or good parts and defects."""

from operator import itemgetter

from archc.data.defects import good_or_defect, means_defect, means_good
from archc.data.failures import reading
from archc.data.files.listing import Entry
from archc.data.layout import Layout
from archc.data.layouts.listed import EXPECTED, Listed, Names, Reader, entries_of
from archc.data.layouts.numbers import are_fractions
from archc.data.layouts.recognition import AS_LABELS, AS_NUMBER, Recognised, recognised
from archc.data.layouts.table_labels import label_reader
from archc.data.layouts.table_numbers import number_reader
from archc.data.masks import label_of_mask
from archc.data.naming import some

_OR_LABELS = "; --task labels allows any number"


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


def _recognised(tables: list[Listed]) -> Recognised:
    first, entries = tables[0], entries_of(tables)
    if first.columns.are_marks:
        return AS_LABELS if any(len(entry.target) > 1 for entry in entries) else Recognised()
    if len(first.headings) > 1:
        if any(are_fractions(first.table.columns[column]) for column in first.columns.labels):
            return AS_NUMBER
        raise ValueError(f"say with --task number or --task labels what its columns {some(first.headings)} hold")
    found = recognised([entry.label for entry in entries], first.headings[0], first.usual_mark)
    if found.task != "classes":
        return found
    if first.repeats_images:
        return AS_LABELS
    training = {entry.label for entry in entries if entry.part == "train"}
    if len(training) == 1 and means_good(*training) and any(entry.label not in training for entry in entries):
        return Recognised("anomaly", "task: anomaly, since only good parts are listed for training")
    return found


def _classes(tables: list[Listed], _: Layout) -> tuple[Names, Reader]:
    return (), _one_class


def _one_class(listed: Listed) -> list[Entry | None]:
    entries, are_marks = listed.found.entries, listed.columns.are_marks
    if len(listed.headings) > 1 and not are_marks:
        raise ValueError(f"an image has one class, but the columns {some(listed.headings)} are named for it")
    is_json = "json" in listed.path.suffix
    firsts = dict(zip((entry.target for entry in reversed(entries)), reversed(listed.lines), strict=True))
    for cells, line in sorted(firsts.items(), key=itemgetter(1)):
        label = "".join(map(str, cells))
        if len(cells) > 1:
            raise ValueError(
                "line {} marks both {} and {}, but an image has one class; ".format(line, *cells)
                + "learn them all with --task labels, or name a single column with --label-column"
            )
        if label.startswith(('["', '{"', "[{")) or (is_json and label.startswith("[")):
            raise ValueError(f"line {line} has the label {label[:60]}, but an image has one class{_OR_LABELS}")
    return listed.checked([entry if entry.label else None for entry in entries], "label", _OR_LABELS, are_marks)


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
        return listed.checked(entries, "label")

    return (), read


_READERS = {"classes": _classes, "number": number_reader, "labels": label_reader, "anomaly": _verdicts}
