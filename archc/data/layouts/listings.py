"""The files that a folder, a table or an archive lists, and the names that users know them by."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from archc.data.dataset import Dataset, Unreadable
from archc.data.inventory import Origin
from archc.data.layout import Layout
from archc.data.layouts.cells import TABLE_SUFFIXES
from archc.data.layouts.choosing import read_folder, read_table_file
from archc.data.layouts.found import Found
from archc.data.layouts.patterns import compiled, group_by
from archc.data.layouts.unpacking import is_archive, unpacked
from archc.errors import ArchcError, DataError, SettingsError


@dataclass(frozen=True)
class Naming:
    """The files of an archive go by its path, as in set.zip/cat/1.png, and not by where they were unpacked."""

    archive: Path | None = None
    folder: Path | None = None

    def shown(self, text: str) -> str:
        return text.replace(str(self.folder), str(self.archive)) if self.archive else text

    def of_file(self, file: Unreadable) -> Unreadable:
        return Unreadable(*map(self.shown, file))

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        try:
            yield
        except ArchcError as error:
            error.args = (self.shown(str(error)),) if self.archive else error.args
            raise

    def renamed(self, dataset: Dataset) -> Dataset:
        if not self.archive:
            return dataset
        splits = {
            part: replace(split, names=np.array(list(map(self.shown, split.names)), object))
            for part, split in dataset.splits.items()
            if split.names is not None
        }
        skipped = tuple(map(self.of_file, dataset.skipped))
        return replace(dataset, skipped=skipped, **splits)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Listing:
    found: Found
    root: Path
    naming: Naming

    @property
    def origin(self) -> Origin:
        shown = self.naming.shown
        passed_over = (
            replace(item, name=shown(item.name), reason=shown(item.reason)) for item in self.found.passed_over
        )
        return Origin(shown(str(self.root)), tuple(map(shown, self.found.notes)), tuple(passed_over))


def archive_of(path: Path) -> Path | None:
    """The archive that the path names, or leads into, as set.zip/train does."""
    return next((file for file in (path, *path.parents) if is_archive(file.name) and file.is_file()), None)


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would go through the millions of rows again and again, and they hold no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def list_files(path: Path, layout: Layout) -> Listing:
    pattern = None if layout.group_by is None else compiled(layout.group_by)
    if pattern and layout.group_column:
        raise SettingsError("give either --group-by or --group-column")
    naming, links = Naming(), ()
    if archive := archive_of(path):
        folder, links = unpacked(archive)  # type: ignore[assignment]
        path, naming = folder / path.relative_to(archive), Naming(archive, folder)
    with naming.in_errors():
        root = path if path.is_dir() else path.parent
        layout = _with_image_dir(layout, root)
        if path.is_dir():
            found = read_folder(path, layout)
        elif path.suffix.lower() in TABLE_SUFFIXES:
            found = read_table_file(path, layout)
        elif path.exists():
            raise DataError(
                f"{path} is not a folder, a table ({' '.join(TABLE_SUFFIXES)}), a .zip or .tar archive, or an .npz file"
            )
        else:
            raise DataError(f"there is no file or folder {path}")
        found.passed_over += links
        if pattern:
            group_by(pattern, root, found)
    return Listing(found, root, naming)


def _with_image_dir(layout: Layout, root: Path) -> Layout:
    """It starts at the working folder, as any path on a command line does, or else at the data's."""
    if layout.image_dir is None:
        return layout
    given = Path(layout.image_dir).expanduser()
    for folder in (given, root / given):
        if folder.is_dir():
            return replace(layout, image_dir=folder)
    raise DataError(f"there is no folder {given} for --image-dir, here or in {root}")
