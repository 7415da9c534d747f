"""What users give as data, with the options that say how to read it."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from numpy import ndarray

from archc.data import LAYOUT_OPTIONS, TASK_OPTIONS, Dataset, Description, Layout, Preprocessing, Source, describe, find
from archc.data.preprocessing import DEFAULT_RESIZE
from archc.data.truth import as_fitted, check_learnable
from archc.display.inventory import inventory_text, passed_over_text
from archc.errors import DataError, SettingsError
from archc.support.arguments import shown
from archc.support.settings import Settings
from archc.workflows.pairs import Pairs, is_pair, sizes_of

if TYPE_CHECKING:  # explain loads no kernel
    from archc.runtimes.protocol import Runtime

FOR_FITS_ONLY = ("size", "resize", "unlabeled", "validation")
FOR_PATHS_ONLY = ("data_dir", "skip_unreadable", *LAYOUT_OPTIONS)
_FOR_PAIRS_ONLY = ("groups", "validation", "masks")
_WHOLE_DATA = (str, PathLike, Source, Dataset)


@dataclass(frozen=True)
class DataOptions(Layout):
    data_dir: str | PathLike[str] | None = None
    size: int | tuple[int, int] | None = None
    resize: str = DEFAULT_RESIZE
    bit_depth: int | None = None
    skip_unreadable: bool = False
    unlabeled: Any = None
    groups: Any = None
    masks: Any = None
    validation: tuple[Any, Any] | None = None


@dataclass(frozen=True)
class Inputs:
    source: Source | Dataset | Pairs
    options: dict[str, Any]  # of `DataOptions`, those that are not at their defaults
    settings: Settings

    @classmethod
    def of(cls, given: Any, labels: Any, keywords: dict[str, Any]) -> "Inputs":
        """From a name, a path, a `Dataset`, images with their labels, or a training and a test pair of those.

        The `keywords` are data options and settings.
        """
        options, settings = options_apart(keywords)
        needs_labels = options.get("task") != "anomaly"
        if not (needs_labels or labels is not None or is_pair(given) or isinstance(given, _WHOLE_DATA)):
            return cls.of_pair(given, None, keywords)
        if labels is not None or (isinstance(given, tuple | list) and len(given) == 2):
            images, labels = given if labels is None else (given, labels)
            if labels is None and needs_labels:
                raise DataError("the images need labels; only archc.fit goes without")
            return cls.of_pair(images, labels, keywords)
        if isinstance(given, Dataset):
            task, names = (options.pop(name, None) for name in TASK_OPTIONS)
            refuse(options, options, "cannot change data that is loaded already; pass it to load_data")
            return cls(as_fitted(given, task, names), {}, settings)
        if not isinstance(given, str | PathLike | Source):
            raise DataError(f"data must be a name, a path, (images, labels) or what load_data gave, not {shown(given)}")
        refuse(options, _FOR_PAIRS_ONLY, "goes with (images, labels); a folder or a table has its own")
        layout = {name: options.pop(name) for name in (*LAYOUT_OPTIONS, *TASK_OPTIONS) if name in options}
        return cls(find(given, **layout), options, settings)

    @classmethod
    def of_pair(cls, images: Any, labels: Any, keywords: dict[str, Any]) -> "Inputs":
        options, settings = options_apart(keywords)
        refuse(options, FOR_PATHS_ONLY, "is for data that is given by its name or path")
        return cls(Pairs.of(images, labels, **options), {}, settings)

    def sizes(self, least_side: int, limit: int | None = None) -> Description:
        """With no file decoded, and at most `limit` training images."""
        if isinstance(self.source, Source):
            sizes = describe(
                self.source, least_side=least_side, size=self.options.get("size"), threads=self.settings.threads
            )
        else:
            sizes = sizes_of(self.source) if isinstance(self.source, Dataset) else self.source.sizes(least_side)
        return replace(sizes, train=min(limit or sizes.train, sizes.train))

    def loaded(
        self, runtime: "Runtime", progress: bool, least_side: int = 0, preprocessing: Preprocessing | None = None
    ) -> Dataset:
        """Says on stderr what was passed over, and with `progress` what was read."""
        if isinstance(self.source, Pairs):
            dataset = self.source.dataset(replace(self.settings, threads=runtime.threads), least_side, preprocessing)
        else:
            sizing = {"least_side": least_side, "preprocessing": preprocessing}
            dataset = runtime.load(self.source, memory=self.settings.memory, **sizing, **self.options)
        if progress or isinstance(self.source, Source):
            inventory, size_is_open = dataset.inventory, not (preprocessing or dataset.size_is_given)
            if text := inventory_text(inventory, size_is_open) if progress else passed_over_text(inventory):
                print(text, file=sys.stderr, flush=True)
        if preprocessing is None:
            check_learnable(dataset)
        return dataset


def options_apart(keywords: dict[str, Any]) -> tuple[dict[str, Any], Settings]:
    """The data options that are set, and the settings."""
    defaults = {field.name: field.default for field in fields(DataOptions)}
    options = {key: value for key, value in keywords.items() if key in defaults and _is_set(value, defaults[key])}
    if isinstance(options.get("size"), list | ndarray):
        options["size"] = tuple(options["size"])
    return options, Settings(**{key: value for key, value in keywords.items() if key not in defaults})


def _is_set(value: Any, default: Any) -> bool:
    return value is not default and not (isinstance(value, str) and value == default)


def refuse(options: Collection[str], names: Collection[str], reason: str) -> None:
    for name in (name for name in options if name in names):
        raise SettingsError(f"{name} {reason}")
