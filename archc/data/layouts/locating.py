"""From what a table's cells say to the files that they mean."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from archc.data.files.listing import DEEPEST, Folder, is_visible, names_in, prefix_of, scan
from archc.data.files.suffixes import is_image_name
from archc.data.layouts.words import folded, split_along
from archc.data.naming import some
from archc.errors import DataError

# Label Studio puts eight random digits before an uploaded file's name, and drops its odd characters.
_UPLOAD = re.compile(r"(?:^|/)upload/\d+/([0-9a-f]{8}-[^/]+)$")
_UPLOAD_MARKS = re.compile(r"^[0-9a-f]{8}-|[^-\w.]")
_SAMPLE = 200
_MOST_NAMESAKES = 50

Key = Callable[[str], str]


class NotFoundError(ValueError):
    pass


def as_path(cell: str) -> str:
    """Of an address, the part that can be a path on this machine. Nothing is fetched."""
    cell = cell.replace("\\", "/")
    if "://" in cell or "/local-files" in cell:
        url = urlsplit(cell)
        query = parse_qs(url.query)
        return (query.get("d") or query.get("filepath") or [unquote(url.path)])[-1]
    return cell


class _Directory:
    """Finds names in either Unicode form and letter case, and images without their suffix."""

    def __init__(self, path: Path) -> None:
        self.path, self.prefix = path, prefix_of(path)
        self.files: set[str] = set()
        self.folders: list[str] = []
        with suppress(OSError, ValueError):
            files, self.folders = names_in(path)
            self.files = set(files)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in sorted(self.files):
            for key in _with_and_without_suffix(folded(name)):
                spellings.setdefault(key, []).append(name)
        return spellings

    @cached_property
    def _folder_spellings(self) -> dict[str, str]:
        return {folded(name): name for name in self.folders} | {name: name for name in self.folders}

    def find(self, name: str) -> list[str]:
        return [self.prefix + n for n in ([name] if name in self.files else self._spellings.get(folded(name), []))]

    def child(self, name: str) -> Path:
        return self.path / (self._folder_spellings.get(name) or self._folder_spellings.get(folded(name), name))


class Locator:
    """Paths start at `base`. If most are not there, the images are looked for below the folder `within`."""

    def __init__(self, base: Path, within: Folder | None = None) -> None:
        self.base, self._within = base, within
        self._directories = {"": _Directory(base), "/": _Directory(Path("/"))}
        self._indexes: dict[tuple[int, Key], dict[str, list[str]]] = {}

    def is_image(self, cell: str) -> bool:
        path = as_path(cell)
        return bool(path) and (any(map(is_image_name, self._in_place(path))) or bool(self._ending_in(path, folded)))

    def locate(self, cells: Sequence[str], labels: Sequence[str], parts: Sequence[str]) -> tuple[list[str], str]:
        """A file for each cell, which may be a missing one; and, if they were not where the table says, where."""
        paths = list(map(as_path, cells))
        sample = paths[:: max(1, len(paths) // _SAMPLE)]
        in_place = sum(bool(self._in_place(path)) for path in sample)
        if 2 * in_place <= len(sample):
            for shorten, key in _searches(paths):
                if sum(bool(self._ending_in(shorten(path), key)) for path in sample) > in_place:
                    return self._search(list(map(shorten, paths)), key, labels, parts)
        if not in_place:
            raise NotFoundError(
                f"the images that it lists, such as {cells[0]}, are not in or below {self.base.absolute()}; "
                "name their folder with --image-dir"
            )
        return [self._one(path, self._in_place(path)) for path in paths], ""

    def neighbours(self, paths: Sequence[str]) -> Iterator[tuple[Path, list[str]]]:
        """Each folder of these files, with all its images."""
        known = {directory.prefix: directory for directory in self._directories.values()}
        for prefix in dict.fromkeys(path[: path.rfind(os.sep) + 1] for path in paths):
            directory = known.get(prefix) or _Directory(Path(prefix))
            names = sorted(name for name in directory.files if is_visible(name) and is_image_name(name))
            yield directory.path, [prefix + name for name in names]

    def _in_place(self, path: str) -> list[str]:
        cut = path.rfind("/") + 1
        return self._directory(path[:cut]).find(path[cut:])

    def _directory(self, prefix: str) -> _Directory:
        if prefix not in self._directories:
            path = self.base / prefix
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
                cut = prefix.rfind("/", 0, -1) + 1
                path = self._directory(prefix[:cut]).child(prefix[cut:-1])
            self._directories[prefix] = _Directory(path)
        return self._directories[prefix]

    @cached_property
    def _images(self) -> list[str]:
        with suppress(DataError):
            return (self._within or scan(self.base)).all_images()
        return []

    def _ending_in(self, tail: str, key: Key) -> list[str]:
        depth = tail.count("/") + 1
        if (depth, key) not in self._indexes:
            index = self._indexes[depth, key] = {}
            for path in self._images:
                for spelling in _with_and_without_suffix(key("/".join(path.rsplit(os.sep, depth)[-depth:]))):
                    index.setdefault(spelling, []).append(path)
        return self._indexes[depth, key].get(key(tail), [])

    def _search(self, tails: list[str], key: Key, labels: Sequence[str], parts: Sequence[str]) -> tuple[list[str], str]:
        matches = [self._ending_in(tail, key) for tail in tails]
        if any(len(match) > 1 for match in matches):
            matches = [
                self._narrowed(tail, label, match, key)
                for tail, label, match in zip(tails, labels, matches, strict=True)
            ]
            matches = self._of_own_split(matches, parts)
        files = [self._one(tail, match) for tail, match in zip(tails, matches, strict=True)]
        homes = (m[0].rsplit(os.sep, t.count("/") + 1)[0] for t, m in zip(tails, matches, strict=True) if m)
        return files, some(dict.fromkeys(home if not is_image_name(home) else "." for home in homes))

    def _narrowed(self, tail: str, label: str, match: list[str], key: Key) -> list[str]:
        """Among namesakes, those in the class's own folder, and those of exactly that name."""
        if len(match) > 1:
            match = (key is folded and self._ending_in(f"{label}/{tail}", key)) or match
        if len(match) > _MOST_NAMESAKES:
            self._one(tail, match)
        return [path for path in match if path.endswith(tail.rpartition("/")[2])] or match

    def _of_own_split(self, matches: list[list[str]], parts: Sequence[str]) -> list[list[str]]:
        """Where train/ and test/ both have a 1.jpg. Rows that are held out may lie in the training folder too."""
        start = len(prefix_of(self._within.path if self._within else self.base))

        def distance(path: str, part: str) -> int:
            named = split_along(path[start:]) or "train"
            return 0 if named == part else 1 if named == "train" else 2

        distances = [[distance(path, part) for path in match] for match, part in zip(matches, parts, strict=True)]
        counts = Counter((part, min(row)) for part, row in zip(parts, distances, strict=True) if row)
        usual = dict(key for key, _ in reversed(counts.most_common()))
        return [
            [path for path, far in zip(match, row, strict=True) if far == min(row) <= usual[part]]
            for match, row, part in zip(matches, distances, parts, strict=True)
        ]

    def _one(self, path: str, match: list[str]) -> str:
        if len(match) > 1:
            raise ValueError(f"{path} could be {match[0]} or {match[1]}; name the images' folder with --image-dir")
        return match[0] if match else str(self.base / path)


def _searches(paths: list[str]) -> Iterator[tuple[Callable[[str], str], Key]]:
    """Ways to shorten all paths alike. Only folders that they all share go, so that cat/1.jpg is never dog/1.jpg."""
    if _UPLOAD.search(paths[0]):
        yield (lambda path: path.rpartition("/")[2]), _as_uploaded
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(min(paths), max(paths), strict=False))
    for cut in [0, *(place + 1 for place, (character, _) in enumerate(shared) if character == "/")][:DEEPEST]:
        yield (lambda path, cut=cut: path[cut:]), folded  # type: ignore[misc]


def _as_uploaded(name: str) -> str:
    return _UPLOAD_MARKS.sub("", folded(name).replace(" ", "_"))


def _with_and_without_suffix(name: str) -> tuple[str, ...]:
    return (name, name.rpartition(".")[0]) if is_image_name(name) else (name,)
