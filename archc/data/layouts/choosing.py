"""Whether a folder's labels are in its tables or in the names of its folders, and what that leaves out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from archc.data.files.listing import Folder, prefix_of, scan
from archc.data.inventory import PassedOver
from archc.data.layout import Layout
from archc.data.layouts.cells import TABLE_SUFFIXES, NoLabelsError
from archc.data.layouts.folder_names import read_names
from archc.data.layouts.folders import list_folders
from archc.data.layouts.found import Found
from archc.data.layouts.inspection import is_inspection, list_parts
from archc.data.layouts.listed import Listed
from archc.data.layouts.locating import NotFoundError
from archc.data.layouts.meanings import interpreted
from archc.data.layouts.tables import joined, list_table
from archc.data.layouts.unpacking import is_archive
from archc.data.layouts.words import UNLABELED, folded, is_container, split_along, split_of, vagueness
from archc.data.naming import some
from archc.data.tasks import GOOD
from archc.errors import DataError

_EXPORTS = ("metadata.csv", "metadata.jsonl", "_classes.csv")  # Hugging Face's and Roboflow's
_ANSWERS = {"probability", "suggested"}  # columns that predict and audit write
_OTHER_ANSWERS = ({"unfamiliar"}, {"score", "anomalous"})
_MOST_TABLES = 20  # of one kind in one folder; more are notes on single images


class _Candidate(NamedTuple):
    path: Path
    within: Folder  # where its images may lie
    part: str | None  # that its name or its folder's gives


def read_table_file(path: Path, layout: Layout) -> Found:
    listed = list_table(path, layout)
    found = joined([listed], layout)
    named = found.files
    for folder, images in listed.locator.neighbours([entry.path for entry in found.entries]):
        found.pass_over_images(folder, [image for image in images if image not in named], _unlisted(found))
    found.check_classes()
    return found


def read_folder(path: Path, layout: Layout) -> Found:
    root = scan(path)
    candidates = sorted(_candidates(root), key=lambda candidate: len(candidate.path.parts))[: 3 * _MOST_TABLES]
    tables, failures = [], {}
    for candidate in candidates:
        try:
            tables.append((candidate, _labels_in(candidate, layout)))
        except DataError as error:
            failures[candidate.path] = error
    for_training = [listed for candidate, listed in tables if candidate.part in (None, "train")]
    by_folders = _by_folders(root, for_training, failures, layout)
    failed = {candidate: failures[candidate.path] for candidate in candidates if candidate.path in failures}
    found = by_folders or _by_tables(root, tables, failed, layout)
    reasons = {listed.path: "another table lists its split" for _, listed in tables}
    if by_folders:
        _add_listed_splits(tables, found)
        read_names(found, layout)
        reasons = dict.fromkeys(reasons, "the folders give the classes; pass this file to use its labels")
    reasons |= {file: str(str(error.__cause__) or error) for file, error in failures.items() if _matters(file, error)}
    for file, reason in reasons.items():
        if str(file) not in found.tables:
            found.pass_over("file", file, reason)
    for archive in filter(is_archive, root.others):
        found.pass_over("file", root.path / archive, "an archive within the data is not opened")
    return found


def _candidates(folder: Folder, within: Folder | None = None, part: str | None = None) -> Iterator[_Candidate]:
    """The tables in the root, in its split folders and in folders without images, through any wrappers."""
    within = within or folder
    kinds = Counter(Path(name).suffix.lower() for name in folder.others)
    for name in folder.others:
        path = folder.path / name
        if path.suffix.lower() in TABLE_SUFFIXES and (kinds[path.suffix.lower()] <= _MOST_TABLES or name in _EXPORTS):
            yield _Candidate(path, within, part or split_of(path.stem))
    for name, child in folder.children.items():
        if child.count and not part and split_of(name):
            yield from _candidates(child, child, split_of(name))
        elif not child.count or len(folder.filled) == 1 or is_container(name):
            yield from _candidates(child, within, part or split_of(name))


def _labels_in(candidate: _Candidate, layout: Layout) -> Listed:
    if "submission" not in candidate.path.name.lower():
        listed = list_table(candidate.path, layout, candidate.within, candidate.part or "train")
        are_answers = any(own.issubset(listed.table.header) for own in _OTHER_ANSWERS)
        if _ANSWERS.isdisjoint(item.name for item in listed.found.passed_over) and not are_answers:
            return listed
    raise DataError("it holds predictions, or a form for them") from NoLabelsError()


def _add_listed_splits(tables: list[tuple[_Candidate, Listed]], found: Found) -> None:
    """Beside class folders for training, a table often labels the test images."""
    for part in ("validation", "test"):
        own = [listed for candidate, listed in tables if candidate.part == part]
        if len(own) != 1 or any(entry.part == part for entry in found.entries):
            continue
        try:
            added = interpreted(own, Layout(task=found.task))[0].found
        except DataError as error:
            found.pass_over("file", own[0].path, str(error.__cause__))
            continue
        paths, classes, *_ = map(set, zip(*found.entries, strict=True))
        files, labels, parts, *_ = map(set, zip(*added.entries, strict=True))
        if parts == {part} and paths.isdisjoint(files) and not classes.isdisjoint(labels):
            found.entries += added.entries
            found.notes += added.notes
            found.tables += added.tables
            found.passed_over = [left for item in found.passed_over if (left := _less(item, files, found))]
            found.passed_over += added.passed_over


def _less(item: PassedOver, files: set[str], found: Found) -> PassedOver | None:
    """What is left of a folder that was passed over, once a table has labelled some of its files."""
    start = prefix_of(Path(item.name))
    if item.kind != "folder" or not (count := sum(file.startswith(start) for file in files)):
        return item
    return (
        PassedOver("images", f"in {item.name}", _unlisted(found), item.images - count) if item.images > count else None
    )


def _is_damaged(error: DataError) -> bool:
    return not isinstance(error.__cause__, NoLabelsError | NotFoundError)


def _matters(path: Path, error: DataError) -> bool:
    return path.suffix.lower() != ".txt" or not isinstance(error.__cause__, NoLabelsError)


def _by_folders(root: Folder, tables: list[Listed], failures: dict[Path, DataError], layout: Layout) -> Found | None:
    """None if the tables are to be used."""
    errors = sorted(
        (error for path, error in failures.items() if _matters(path, error) and str(error.__cause__)),
        key=lambda error: not _is_damaged(error),
    )
    if asked := [flag for flag in layout.given() if flag != "--group-by"]:
        if not tables:
            raise errors[0] if errors else DataError(f"{asked[0]} applies to a table, but {root.path} holds none")
        return None
    try:
        found = _folders_of(root, layout)
    except DataError as error:
        if tables:
            return None
        if errors:
            raise errors[0] from None
        if root.count and layout.task in ("number", "labels"):
            raise DataError(
                f"{root.path} holds no table of its images' targets, which the task {layout.task} needs"
            ) from error
        if not root.count and (archives := list(filter(is_archive, root.others))):
            raise DataError(f"{root.path} holds no images but in archives ({some(archives)}); unpack them") from error
        raise
    classes = {entry.label for entry in found.entries}
    are_classes = len(classes) > 1 and not any(map(is_container, classes))
    if found.task == "anomaly":
        are_classes = are_classes and GOOD in classes
        errors = [error for error in errors if not isinstance(error.__cause__, NoLabelsError)]
    if tables:
        rivals = [table for table in tables if layout.task in ("number", "labels") or _may_outrank(table)]
        return found if are_classes and not any(_outranks_folders(t, found, layout) for t in rivals) else None
    if errors and not are_classes:
        raise errors[0]
    for path in failures:
        if path.name in _EXPORTS and _is_damaged(failures[path]) and "--label-column" not in str(failures[path]):
            raise failures[path]
    return found


def _folders_of(root: Folder, layout: Layout) -> Found:
    if layout.task != "anomaly" and (layout.task or not is_inspection(root)):
        return list_folders(root)
    found = list_parts(root)
    found.notes += ["task: anomaly, since the training folder has only good parts"] * (not layout.task)
    return found


def _may_outrank(table: Listed) -> bool:
    return table.path.name in _EXPORTS or table.has_plain_classes


def _outranks_folders(table: Listed, folders: Found, layout: Layout) -> bool:
    """It does if it labels most of the images, and its labels are neither the folders' names nor others for them."""
    if table.path.name in _EXPORTS or layout.task in ("number", "labels"):
        return True
    folder_of = {entry.path: folded(entry.label) for entry in folders.entries if entry.part == "train"}
    shared = [(folder_of[e.path], folded(e.label)) for e in table.found.entries if e.path in folder_of]
    names, labels = ({pair[side] for pair in shared} for side in (0, 1))
    is_renaming = len(set(shared)) == len(names) == len(labels)
    return 2 * len(shared) > len(folder_of) and names.isdisjoint(labels) and not is_renaming


def _by_tables(
    root: Folder, tables: list[tuple[_Candidate, Listed]], failures: dict[_Candidate, DataError], layout: Layout
) -> Found:
    chosen = {}
    for part in ("train", "validation", "test"):
        if rivals := [pair for pair in tables if (pair[0].part or "train") == part]:
            chosen[part] = _plainest(root, rivals, layout)
    candidate, training = chosen["train"]
    for other, error in failures.items():  # a split is not dropped, nor a lesser table used, because of a bad row
        is_needed = other.part not in (None, UNLABELED, *chosen) or (other.part == "train" and not candidate.part)
        if is_needed and _is_damaged(error) and "--label-column" not in str(error):
            raise error
    if len(chosen) == 1 and not (candidate.part or training.columns.splits):
        chosen["train"] = candidate, _split_by_folders(training)
    found = joined((listed for _, listed in chosen.values()), layout)
    _pass_over_unlisted(root, found.files, found)
    found.check_classes()
    return found


def _plainest(root: Folder, rivals: list[tuple[_Candidate, Listed]], layout: Layout) -> tuple[_Candidate, Listed]:
    def rank(candidate: _Candidate) -> tuple[bool, int]:
        name = candidate.path.stem
        return not candidate.part, -1 if candidate.path.name in _EXPORTS else vagueness(name) if split_of(name) else 2

    least = min(rank(candidate) for candidate, _ in rivals)
    best = [pair for pair in rivals if rank(pair[0]) == least]
    if len(best) > 1 and layout.task in (None, "classes"):
        best = [pair for pair in best if pair[1].has_plain_classes] or best
    if len(best) > 1:
        names = some(candidate.path for candidate, _ in best)
        raise DataError(f"{root.path} holds several tables of labels ({names}); pass the one to use")
    return best[0]


def _split_by_folders(table: Listed) -> Listed:
    """One table may list the images of both train/ and test/."""
    start = len(prefix_of(table.locator.base))
    entries = table.found.entries
    parts = [split_along(entry.path[start:]) for entry in entries]
    if len(set(parts)) < 2 or "train" not in parts or not set(parts) <= {"train", "validation", "test"}:
        return table
    entries = [entry._replace(part=str(part)) for entry, part in zip(entries, parts, strict=True)]
    notes = [*table.found.notes, "splits: by the folders that hold the images"]
    return replace(table, found=replace(table.found, entries=entries, notes=notes))


def _pass_over_unlisted(folder: Folder, listed: set[str], found: Found) -> None:
    found.pass_over_images(folder.path, [image for image in folder.images if image not in listed], _unlisted(found))
    for child in folder.filled.values():
        if any(image in listed for below in child.walk() for image in below.images):
            _pass_over_unlisted(child, listed, found)
        else:
            found.pass_over("folder", child.path, _unlisted(found), child.count)


def _unlisted(found: Found) -> str:
    return f"no label in {some(Path(table).name for table in found.tables)}"
