"""What a user can say about how a folder or a table is laid out."""

from dataclasses import dataclass, fields
from os import PathLike


@dataclass(frozen=True)
class Layout:
    group_by: str | None = None  # a regular expression: images whose paths give the same match are a group
    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    split_column: str | None = None
    image_dir: str | PathLike[str] | None = None  # where a table's relative paths start
    encoding: str | None = None  # of a table

    def given(self) -> list[str]:
        """The flags of the options that are set, but for the encoding, which is harmless where it does not apply."""
        return [flag(name) for name, value in vars(self).items() if value is not None and name != "encoding"]


LAYOUT_OPTIONS = tuple(field.name for field in fields(Layout))


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
