"""Errors about a string, which show it with a caret under the fault."""

import unicodedata
from typing import NamedTuple, Self

from archc.errors import ArchcError

_SHOWN = 100  # characters of a long string, so that a terminal does not wrap it away from its caret
_LEAD = 40  # of which this many precede the fault


class Span(NamedTuple):
    """The characters `text[start:stop]` of a string as it was typed."""

    start: int
    stop: int


class ArchitectureError(ArchcError, ValueError):
    """What is wrong (`cause`), where (`span` of `text`), and how to put it right (`hint`, if there is a way)."""

    def __init__(self, cause: str, hint: str | None = None, text: str = "", span: Span | None = None) -> None:
        super().__init__(cause, hint, text, span)  # pickle rebuilds an exception from these
        self.cause = cause
        self.hint = hint
        self.text = text
        self.span = span or Span(0, len(text))

    def at(self, text: str, span: Span | None) -> Self:
        """The same complaint, about this part of this string."""
        return type(self)(self.cause, self.hint, text, span)

    def __str__(self) -> str:
        details = _underline(self.text, self.span) if self.text else []
        if self.hint:
            details.append(self.hint)
        return "\n  ".join([self.cause, *details])


class ParseError(ArchitectureError):
    """Text or JSON that cannot be read as an architecture."""


class ShapeError(ArchitectureError):
    """An architecture that reads well, but cannot be built."""


def _underline(text: str, span: Span) -> list[str]:
    """The neighbourhood of the span on one line, and carets on the next."""
    first = max(0, min(span.start - _LEAD, len(text) - _SHOWN))
    last = first + _SHOWN
    before = ("…" if first > 0 else "") + _printable(text[first : span.start])
    fault = _printable(text[span.start : min(span.stop, last)])
    after = _printable(text[span.stop : last]) + ("…" if last < len(text) else "")
    return [before + fault + after, " " * _columns(before) + "^" * max(1, _columns(fault))]


def _printable(text: str) -> str:
    """The text without tabs, line breaks or control codes, any of which would move it off its caret."""
    visible = (char for char in text if unicodedata.category(char) != "Cf")
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in visible)


def _columns(text: str) -> int:
    """Width on a terminal: combining marks take no column, and East Asian characters two."""
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in spacing)
