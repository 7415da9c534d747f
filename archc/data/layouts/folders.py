"""Classes and splits from the folders that hold the images."""

from collections.abc import Collection

from archc.data.files.listing import Entry, Folder, no_images_error, normal_label
from archc.data.layouts.found import Found, disjoint
from archc.data.layouts.words import UNLABELED, folded, is_plain_split, split_of, vagueness
from archc.data.naming import some, words_of
from archc.errors import DataError

Folders = dict[str, Folder]


def list_folders(root: Folder) -> Found:
    """The images of a folder of class folders, which may lie in split folders, in wrappers, or in both."""
    found = Found()
    while (inner := wrapped(root)) and not _is_own_split(inner, root):
        root = _enter(root, inner, found)
    if not root.filled:
        raise _no_classes_error(root)
    if splits := _split_folders(root):
        _add_splits(root, splits, found)
    elif all(_is_divided(folder) for folder in root.filled.values()):
        _add_divided_classes(root, found)
    else:
        _add_classes_and_any_splits(root, found)
    found.check_classes()
    return found


def wrapped(folder: Folder) -> Folder | None:
    """Its only child, if that holds the classes and is not one itself."""
    if len(folder.filled) != 1:
        return None
    (child,) = folder.filled.values()
    return child if _holds_folders(child) else None


def _holds_folders(folder: Folder) -> bool:
    return 2 * len(folder.images) < folder.count


def _is_own_split(inner: Folder, outer: Folder) -> bool:
    """As train is in photos/train, but not in the train/train that unzipping leaves, or in train/{train,test}."""
    return (
        is_plain_split(inner.path.name)
        and split_of(inner.path.name) != split_of(outer.path.absolute().name)
        and not any(is_plain_split(name) and _holds_folders(child) for name, child in inner.filled.items())
    )


def _enter(outer: Folder, inner: Folder, found: Found) -> Folder:
    _pass_over_loose(outer, found)
    return inner


def _inside(folder: Folder, classes: Collection[str] = (), found: Found | None = None) -> Folder:
    """Within any wrappers. A folder named after one of the `classes` is none."""
    while (inner := wrapped(folder)) and normal_label(inner.path.name) not in classes:
        folder = _enter(folder, inner, found or Found())
    return folder


def _classes_in(folder: Folder) -> set[str]:
    return set(map(normal_label, _inside(folder).filled))


def _split_folders(root: Folder) -> Folders:
    """Those with a split's name, or none if the folders are classes: train and valid can be either."""
    named = {
        name: folder
        for name, folder in root.filled.items()
        if is_plain_split(name) or (split_of(name) and len(_classes_in(folder)) > 1)
    }
    trains = [folder for name, folder in named.items() if split_of(name) == "train"]
    if not trains:
        return {}
    # Once there is a training split, seg_pred or my_test need not hold classes to be a split.
    others = [name for name in root.filled if not split_of(name)]
    is_alone = not any(split_of(name) in ("validation", "test") for name in named)
    if not any(train.filled for train in trains):
        if others and is_alone:
            return {}
        raise _no_classes_error(trains[0])
    if others and is_alone:
        raise DataError(
            f"cannot tell whether {trains[0].path} is the training split, or a class like {others[0]}; "
            f"pass {trains[0].path} if it is the split, and rename it if it is a class"
        )
    return {name: folder for name, folder in root.filled.items() if split_of(name)}


def _add_splits(root: Folder, splits: Folders, found: Found) -> None:
    _pass_over_loose(root, found)
    sure = {normal_label(name) for split in splits.values() if len(split.filled) > 1 for name in split.filled}
    trains = {name: folder for name, folder in splits.items() if split_of(name) == "train" and folder.filled}
    chosen = {"train": _plainest(root, trains)}
    known = set(map(normal_label, _inside(splits[chosen["train"]], sure).filled))
    reasons = dict.fromkeys(root.filled, "it lies beside the split folders, and is none of them")
    usable: dict[str, Folders] = {"validation": {}, "test": {}}
    for name, folder in splits.items():
        part, own = split_of(name), set(map(normal_label, _inside(folder, known).filled))
        if not own or part == UNLABELED:
            reasons[name] = "it has no labels, so it is not scored or learnt"
        elif part != "train" and own.isdisjoint(known):
            reasons[name] = disjoint(own)
        else:
            reasons[name] = f"another folder is the {part} split"
            usable.get(str(part), {})[name] = folder
    if len(usable["test"]) > 1 and not usable["validation"]:  # beside test, eval is for validation
        for name in [name for name in usable["test"] if {"eval", "evaluation"} & set(words_of(name))][:1]:
            usable["validation"][name] = usable["test"].pop(name)
    chosen |= {part: _plainest(root, folders) for part, folders in usable.items() if folders}
    for part, name in chosen.items():
        inner = _inside(splits[name], sure if part == "train" else known, found)
        found.notes.append(f"{part}: the class folders in {inner.path}")
        _add_classes(inner, inner.filled, part, found)
    for name, folder in root.filled.items():
        if name not in chosen.values():
            found.pass_over("folder", folder.path, reasons[name], folder.count)


def _plainest(root: Folder, folders: Folders) -> str:
    least = min(map(vagueness, folders))
    first, *rivals = (name for name in folders if vagueness(name) == least)
    if rivals:
        raise DataError(
            f"{root.path} has two folders for one split, {first} and {rivals[0]}; merge them, or move one away"
        )
    return first


def _is_divided(folder: Folder) -> bool:
    """Whether it is a class with splits of its own: cat/train, cat/test."""
    parts = [split_of(name) for name in folder.filled if is_plain_split(name)]
    return (
        "train" in parts and len(set(parts)) == len(folder.filled) and not folder.images and not _holds_splits(folder)
    )


def _holds_splits(folder: Folder) -> bool:
    children = _inside(folder).filled
    return any(split_of(name) == "train" and len(_classes_in(child)) > 1 for name, child in children.items()) and any(
        is_plain_split(name) and split_of(name) != "train" for name in children
    )


def _add_divided_classes(root: Folder, found: Found) -> None:
    _pass_over_loose(root, found)
    found.notes.append(f"classes: the folders in {root.path}, each with its own split folders")
    for label, folder in root.filled.items():
        for name, child in folder.filled.items():
            if (part := str(split_of(name))) == UNLABELED:
                found.pass_over("folder", child.path, "it is named as unlabelled", child.count)
            else:
                found.entries += [Entry(path, normal_label(label), part) for path in child.all_images()]


def _add_classes_and_any_splits(root: Folder, found: Found) -> None:
    """With no training folder, the classes lie in the root, perhaps beside a test folder that has them too."""
    names = set(map(normal_label, root.filled))
    named = {name: folder for name, folder in root.filled.items() if is_plain_split(name)}
    splits = {name: folder for name, folder in named.items() if _classes_in(folder) & (names - {name})}
    classes = {name: folder for name, folder in root.filled.items() if name not in splits}
    _check_are_classes(root, classes)
    found.notes.append(f"classes: the folders in {root.path}")
    _add_classes(root, classes, "train", found)
    for name, folder in splits.items():
        if (part := str(split_of(name))) == UNLABELED:
            found.pass_over("folder", folder.path, "it is named as unlabelled", folder.count)
        else:
            found.notes.append(f"{part}: the class folders in {_inside(folder).path}")
            _add_classes(_inside(folder), _inside(folder).filled, part, found)
    if doubtful := [name for name in classes if name in named]:
        found.notes.append(f"read as a class, though named like a split: {some(doubtful)}; move it away if it is none")
    shared = set.intersection(*(set(map(folded, folder.filled)) for folder in classes.values()))
    if len(classes) > 1 and len(shared) > 1:
        one = next(iter(classes.values())).path
        found.notes.append(
            f"every class holds the folders {some(sorted(shared))}; if those are the classes, pass {one}"
        )


def _check_are_classes(root: Folder, classes: Folders) -> None:
    for name, folder in classes.items():
        if _holds_splits(folder):
            raise DataError(
                f"{folder.path} holds split folders, so it is no class; pass it, or another one of the folders "
                f"in {root.path} ({some(root.filled)})"
            )
        if is_plain_split(name) and split_of(name) != UNLABELED:
            others = [other for other in classes.values() if not is_plain_split(other.path.name)]
            if not others or any(_classes_in(other) & _classes_in(folder) for other in others):
                raise DataError(
                    f"{root.path} has {name} but no train folder; to use those images, pass {folder.path}, "
                    "and to score on them, name the folder of the training images train"
                )


def _add_classes(parent: Folder, classes: Folders, part: str, found: Found) -> None:
    _pass_over_loose(parent, found)
    for name, folder in classes.items():
        label = normal_label(name)
        found.entries += [Entry(path, label, part) for path in folder.all_images()]


def _pass_over_loose(folder: Folder, found: Found) -> None:
    found.pass_over_images(folder.path, folder.images, "in no class folder")


def _no_classes_error(folder: Folder) -> DataError:
    if not folder.count:
        return no_images_error(folder.path)
    return DataError(
        f"{folder.path} holds images but no class folders; put each class's images in a folder named after it, "
        "list paths and labels in a CSV file, or say with --task anomaly that all are good parts"
    )
