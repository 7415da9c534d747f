"""Images' paths as a model keeps them: with nothing of the machine or the user that the data lay with."""

import os

from archc.data.dataset import Dataset, Split


def stored_paths(dataset: Dataset, *splits: Split) -> list[str]:
    """Relative to the data's folder, or if some lie outside it, to the one that holds all. Empty for arrays."""
    if any(split.names is None for split in splits):
        return [""] * sum(map(len, splits))
    names = [os.path.abspath(name) for split in splits if split.names is not None for name in split.names.tolist()]
    root = os.path.abspath(dataset.root or dataset.name)
    if not all(name.startswith(os.path.join(root, "")) for name in names):
        root = os.path.commonpath([os.path.dirname(name) for name in names])
    return [name.removeprefix(os.path.join(root, "")).replace(os.sep, "/") for name in names]
