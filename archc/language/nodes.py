"""What every word of the notation has in common.

A word is a frozen dataclass that lists its `spellings`. Parsing, printing, suggestions and JSON all work from that
list and from the class's fields.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar

from archc.language.errors import ShapeError, Span
from archc.language.limits import MAX_NUMBER

NODE_TYPES: dict[str, type["Node"]] = {}


@dataclass(frozen=True)
class Spelling:
    """One way to write a node: the fields that follow its name, and the values that the name gives the others."""

    name: str
    arguments: tuple[str, ...] = ()
    implies: Mapping[str, object] = field(default_factory=dict)
    suffixed: bool = False  # `AP2` rather than `AP(2)`

    def write(self, *arguments: str) -> str:
        listed = ",".join(arguments)
        return f"{self.name}({listed})" if listed and not self.suffixed else self.name + listed

    @property
    def usage(self) -> str:
        return self.write(*(f"<{name}>" for name in self.arguments))


@dataclass(frozen=True)
class Node:
    """A word between dashes. Where it stood in the text plays no part in its equality."""

    spellings: ClassVar[tuple[Spelling, ...]] = ()  # the first that fits a node is its canonical one

    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __init_subclass__(cls) -> None:
        if "spellings" in vars(cls):
            NODE_TYPES[cls.__name__] = cls

    def __post_init__(self) -> None:
        usage = self._spelling().usage
        for name, field_type in self.field_types().items():
            if field_type in (int, float):
                number = _checked_number(getattr(self, name), field_type, f"in {usage}, {name}")
                object.__setattr__(self, name, number)

    @classmethod
    def field_types(cls) -> dict[str, Any]:
        """The fields that say what the node means, which is all but its span."""
        return {each.name: each.type for each in fields(cls) if each.compare}

    def _spelling(self) -> Spelling:
        for spelling in self.spellings:
            if all(getattr(self, name) == value for name, value in spelling.implies.items()):
                return spelling
        names = ", ".join(dict.fromkeys(spelling.name for spelling in self.spellings))
        raise ShapeError(f"a {type(self).__name__} must be one of {names}")

    def __str__(self) -> str:
        spelling = self._spelling()
        return spelling.write(*(_write_value(getattr(self, name)) for name in spelling.arguments))


def _checked_number(value: Any, field_type: type, subject: str) -> float:
    """Fields of type int count things, from 1; those of type float measure them, from 0."""
    least, noun = (1, "a whole number") if field_type is int else (0, "a number")
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= MAX_NUMBER and (field_type is float or value == int(value))):
        raise ShapeError(f"{subject} must be {noun} from {least} to {MAX_NUMBER:,}")
    return field_type(value)


def _write_value(value: float | tuple[Node, ...]) -> str:
    return "-".join(map(str, value)) if isinstance(value, tuple) else repr(value).removesuffix(".0")
