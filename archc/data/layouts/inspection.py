"""Good parts, defects and their masks, from the folders that hold the images."""

import re
from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from archc.data.defects import means_defect, means_good
from archc.data.files.listing import Entry, Folder, names_in, no_images_error, normal_label, prefix_of, scan
from archc.data.layouts.folders import wrapped
from archc.data.layouts.found import Found
from archc.data.layouts.words import UNLABELED, folded, is_container, is_plain_split, split_of
from archc.data.masks import label_of_mask
from archc.data.tasks import DEFECT, GOOD
from archc.errors import DataError

_MASK_FOLDER = re.compile(r"(?:.*[-_ ])?(?:masks?|gt|ground[-_ ]?truths?|annotations?|labels?|segmentations?)")
_MASK_ENDING = re.compile(r"[-_ .](?:mask|label|gt|seg)$")


class _File(NamedTuple):
    path: str
    folders: tuple[str, ...]  # that might name a class
    part: str | None  # if a folder names it
    stem: str
    is_set_apart: bool  # in a folder of masks

    @property
    def key(self) -> object:
        """What an image shares with its mask."""
        return self.folders, self.part, self.stem

    @classmethod
    def alone(cls, path: str) -> "_File":
        """Where the names of its folders say nothing."""
        return cls(path, (), None, path.rpartition(".")[0], False)

    @classmethod
    def of(cls, path: str, start: str) -> "_File":
        *folders, name = Path(path.removeprefix(start)).parts
        others = [folder for folder in folders if not _is_mask_folder(folder)]
        part = next((split_of(folder) for folder in others if is_plain_split(folder)), None)
        named = (
            f for f in others if not is_plain_split(f) and (not is_container(f) or means_good(f) or means_defect(f))
        )
        return cls(path, tuple(map(normal_label, named)), part, folded(name.rpartition(".")[0]), others != folders)


def is_inspection(root: Folder) -> bool:
    """Whether it is laid out as MVTec's sets are: only good parts for training, and others to score on."""
    while (inner := wrapped(root)) and not is_plain_split(inner.path.name):
        root = inner
    kinds = {split_of(name): list(child.filled) for name, child in root.filled.items() if is_plain_split(name)}
    training, scored = kinds.get("train", []), kinds.get("test", []) + kinds.get("validation", [])
    return len(training) == 1 and means_good(training[0]) and not all(map(means_good, scored))


def list_parts(root: Folder) -> Found:
    if not root.count:
        raise no_images_error(root.path)
    found, files = Found(task="anomaly"), [_File.of(path, prefix_of(root.path)) for path in root.all_images()]
    images, masks = _masks_apart(files + _masks_above(root.path))
    shared = sum(
        1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*(i.folders for i in images), strict=False))
    )
    if not any(file.part == "train" for file in images) and all(file.part for file in images):
        raise DataError(f"{root.path} has no folder of training images; name the one with the good parts train")
    is_named = any(means_good(folder) for file in images for folder in file.folders[shared:])
    mask_of, loose, usual = _matched(images, masks), [], _label_of_all(root.path.absolute())
    for file in images:
        mask, folders = mask_of.get(file.path), file.folders[shared:]
        if masks and not is_named:
            label = label_of_mask(mask) if mask or not any(map(means_defect, folders)) else folders[-1]
        elif folders:
            label = _label(folders)
        elif file.part == "train" or not (file.part or is_named):
            label = DEFECT if means_defect((root.path.absolute().name, *file.folders)[-1]) else usual
        else:
            label = GOOD if any(map(means_good, file.folders)) else ""
        if label and file.part != UNLABELED:
            found.entries.append(Entry(file.path, label, file.part or "train", mask=mask))
        else:
            loose.append(file.path)
    found.pass_over_images(root.path, loose, "no folder says whether it is good")
    unused = sorted({mask.path for mask in masks} - set(mask_of.values()))
    found.pass_over_images(root.path, unused, "it is taken for a mask, but matches no image")
    if masks:
        found.notes.append(f"masks: {len(mask_of):,}" + ", which say what is a defect" * (not is_named))
    elif all(entry.label == GOOD for entry in found.entries):
        found.notes.append(f"all images in {root.path} are taken as good")
    if not found.entries:
        raise DataError(f"{root.path} holds no good parts")
    return found


def masks_beside(images: list[str], neighbours: list[str]) -> list[str | None]:
    """For each of a table's images, the mask that lies in its folder."""
    _, masks = _masks_apart([_File.alone(path) for path in dict.fromkeys(images + neighbours)])
    listed = set(images)
    paths = {mask.key: mask.path for mask in masks if mask.path not in listed}
    return [paths.get(_File.alone(path).key) for path in images]


def _label_of_all(path: Path) -> str:
    """Of a folder that is passed alone: good, unless it lies beside the good ones of a split, as test/crack does."""
    is_a_kind = is_plain_split(path.parent.name) and any(map(means_good, names_in(path.parent)[1]))
    return DEFECT if is_a_kind and not means_good(path.name) else GOOD


def _label(folders: tuple[str, ...]) -> str:
    """The innermost folder that says which it is decides: defects/ok is good."""
    verdicts = [name for name in folders if means_good(name) or means_defect(name)]
    return GOOD if verdicts and means_good(verdicts[-1]) else folders[-1]


def _is_mask_folder(name: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(folded(name))) and not (means_good(name) or is_plain_split(name))


def _masks_above(path: Path) -> list[_File]:
    """Those of a test folder that is passed alone."""
    if split_of(path.name) != "test" or not (folder := path.parent / "ground_truth").is_dir():
        return []
    return [_File.of(mask, prefix_of(path.parent)) for mask in scan(folder).all_images()]


def _masks_apart(files: list[_File]) -> tuple[list[_File], list[_File]]:
    """A mask lies in a folder of masks, or beside its picture: as 1_mask.png, or as 1.png beside 1.jpg."""
    stems = {file.key for file in files}
    photographs = {file.key for file in files if file.path.lower().endswith((".jpg", ".jpeg"))}
    images, masks = [], []
    for file in files:
        bare = file._replace(stem=_MASK_ENDING.sub("", file.stem))
        is_drawing = file.path.lower().endswith(".png") and file.key in photographs
        if file.is_set_apart or is_drawing or (bare != file and bare.key in stems):
            masks.append(bare)
        else:
            images.append(file)
    return (images, masks) if images else (files, [])


def _matched(images: list[_File], masks: list[_File]) -> dict[str, str]:
    """By folders, split and name; or with less of that, where only one image can be meant."""
    exact = {mask.key: mask.path for mask in masks}
    found = {image.path: exact[image.key] for image in images if image.key in exact}
    for key in (lambda file: (file.folders, file.stem), lambda file: file.stem):
        used = set(found.values())
        left = [mask for mask in masks if mask.path not in used]
        bare = [i for i in images if i.path not in found and not any(map(means_good, i.folders))]
        counts, paths = Counter(map(key, left + bare)), {key(mask): mask.path for mask in left}
        found |= {image.path: paths[key(image)] for image in bare if key(image) in paths and counts[key(image)] == 2}
    return found
