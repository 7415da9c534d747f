"""Images' paths as a model keeps them: with nothing of the machine or the user that the data lay with."""
# A Path for each of many images would take seconds.
# ruff: noqa: PTH100, PTH111, PTH118, PTH120

import os

from archc.data.dataset import Dataset, Split


def stored_paths(dataset: Dataset, *splits: Split) -> list[str]:
    """Relative to the data's folder, or if some lie outside it, to the one that holds all. Empty for arrays."""
    if any(split.names is None for split in splits):
        return [""] * sum(map(len, splits))
    names = [os.path.abspath(name) for split in splits if split.names is not None for name in map(str, split.names)]
    root, home = _folder(dataset.root or dataset.name), _folder(os.path.expanduser("~"))
    if not all(name.startswith(root) for name in names):
        root = _folder(os.path.commonpath([os.path.dirname(name) for name in names]))
    starts = (home if home.startswith(root) and name.startswith(home) else root for name in names)
    return [name.removeprefix(start).replace(os.sep, "/") for name, start in zip(names, starts, strict=True)]


def _folder(name: str) -> str:
    return os.path.join(os.path.abspath(name), "")
