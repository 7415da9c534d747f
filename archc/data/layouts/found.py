"""What the readers of folders and tables return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from archc.data.files.listing import Entry
from archc.data.inventory import PassedOver
from archc.data.naming import some
from archc.data.truth import Asked, Truth

_MOST_NAMED_SINGLY = 20  # images of one folder


@dataclass
class Found:
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # that were read
    task: str = "classes"
    target_names: tuple[str, ...] = ()  # empty, for labels, if the entries' own are to be learnt

    @property
    def files(self) -> set[str]:
        """The images, and their masks."""
        return {entry.path for entry in self.entries} | {entry.mask for entry in self.entries if entry.mask}

    def pass_over(self, kind: str, name: object, reason: str, images: int = 0) -> None:
        self.passed_over.append(PassedOver(kind, str(name), reason, images))

    def pass_over_images(self, folder: object, images: list[str], reason: str) -> None:
        if len(images) > _MOST_NAMED_SINGLY:
            self.pass_over("images", f"in {folder}", reason, len(images))
        else:
            self.passed_over += [PassedOver("image", path, reason, 1) for path in images]

    def pass_over_rows(self, table: object, lines: list[int]) -> None:
        if lines:
            self.pass_over("rows", f"of {table} at lines {some(lines)}", "they have no label", len(lines))

    def truth(self, rows: Iterable[int], fitting: bool = True) -> Truth:
        """Of these entries."""
        given: dict[str, list[Any]] = {"train": []}
        has_targets = self.task in ("number", "labels")
        for entry in map(self.entries.__getitem__, rows):
            given.setdefault(entry.part, []).append(entry.target if has_targets else entry.label)
        if not given["train"]:
            return Truth(self.task, {"train": np.array([], str)})
        arrays = {
            part: np.fromiter(own, object) if self.task == "labels" else np.array(own) for part, own in given.items()
        }
        return Truth.of(arrays, Asked(self.task, self.target_names, fitting))

    def check_classes(self) -> None:
        """Drops a split that shares no class with the training split, as its labels are then only placeholders."""
        if self.task != "classes":
            return
        labels: dict[str, set[str]] = {"train": set()}
        for entry in self.entries:
            labels.setdefault(entry.part, set()).add(entry.label)
        known = labels.pop("train")
        for part, own in labels.items():
            if own.isdisjoint(known):
                kept = [entry for entry in self.entries if entry.part != part]
                self.pass_over("rows", f"of the {part} split", disjoint(own), len(self.entries) - len(kept))
                self.entries = kept
            elif own - known:
                self.notes.append(
                    f"classes of the {part} split that the training split lacks: {some(sorted(own - known))}"
                )


def disjoint(labels: set[str]) -> str:
    return f"it shares no class with the training split (it has {some(sorted(labels))}), so it is not scored or learnt"
