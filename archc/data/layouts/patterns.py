"""Groups from the images' paths."""

import os
import re
import unicodedata
from pathlib import Path

from archc.data.files.listing import Entry, prefix_of
from archc.data.layouts.found import Found
from archc.errors import DataError, SettingsError


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(unicodedata.normalize("NFC", pattern))
    except re.error as error:
        raise SettingsError(f"--group-by {pattern} is not a regular expression: {error}") from error


def group_by(pattern: re.Pattern[str], root: Path, found: Found) -> None:
    """What the pattern captures, or else all that it matches, in a path from the root, names the group."""
    start = prefix_of(root)
    first_of_group: dict[object, Entry] = {}
    unmatched = []
    for row, entry in enumerate(found.entries):
        path = unicodedata.normalize("NFC", entry.path.removeprefix(start).replace(os.sep, "/"))
        match = pattern.search(path)
        name = match and "/".join(filter(None, match.groups() or [match[0]]))
        if not name:
            unmatched.append(path)
        first = first_of_group.setdefault(name or row, entry._replace(group=len(first_of_group)))
        if first.part != entry.part:
            raise DataError(
                f"--group-by puts the group {name} in both {first.part} ({first.path}) and {entry.part} "
                f"({entry.path}), so the score would flatter; keep each group in one split"
            )
        found.entries[row] = entry._replace(group=first.group)
    if len(unmatched) == len(found.entries):
        raise DataError(f"--group-by {pattern.pattern} matches none of the paths, such as {unmatched[0]}")
    example = next(name for name in first_of_group if isinstance(name, str))
    found.notes.append(f"groups: from the paths, such as {example} for {first_of_group[example].path}")
    if unmatched:
        found.notes.append(
            f"--group-by does not match {len(unmatched):,} of the paths, such as {unmatched[0]}; each is its own group"
        )
