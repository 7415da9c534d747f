"""What a user can say about how a folder or a table is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from os import PathLike


@dataclass(frozen=True)
class Layout:
    group_by: str | None = None  # a regular expression: images whose paths give the same match are a group
    path_column: str | None = None
    label_column: str | Sequence[str] | None = None  # several may also be named with commas
    group_column: str | None = None
    split_column: str | None = None
    image_dir: str | PathLike[str] | None = None  # where a table's relative paths start
    encoding: str | None = None  # of a table
    task: str | None = None  # one of `TASKS`; without it, the data decides
    target_names: Sequence[str] | None = None  # of the numbers or labels to learn or score, in their order

    def __post_init__(self) -> None:
        for name in ("label_column", "target_names"):
            if not isinstance(names := getattr(self, name), str | None):
                object.__setattr__(self, name, tuple(map(str, names)) or None)

    def given(self) -> list[str]:
        """The flags of the options that are set, and that only image files have. An encoding does no harm elsewhere."""
        return [flag(name) for name in LAYOUT_OPTIONS if getattr(self, name) is not None and name != "encoding"]


TASK_OPTIONS = ("task", "target_names")  # which arrays take too
LAYOUT_OPTIONS = tuple(field.name for field in fields(Layout) if field.name not in TASK_OPTIONS)


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
