"""Reduces what people type and paste to plain notation, and remembers where each character came from."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from archc.language.errors import ParseError, Span
from archc.language.limits import MAX_LENGTH, MAX_NESTING

_LATEX_STYLE = (
    r"math(rm|it|bf|sf|tt|cal|normal|op)|text(rm|it|bf|sf|tt|sc|normal|subscript|superscript|underscore|style)?"
    r"|rm|it|bf|sf|tt|bm|emph|boldsymbol|operatorname|[mh]box|ensuremath|displaystyle|left|right|[bB]igg?[lr]?|q?quad"
)
_REWRITES = (
    (rf"\\({_LATEX_STYLE})(?![a-zA-Z])", ""),
    (r"\\(times|ast|star|textasteriskcentered)(?![a-zA-Z])|[×✕∗⁎⋆★✱]", "*"),
    (r"\\text(e[nm]dash|minus)(?![a-zA-Z])|[‐‒–—―−⁃˗ー]", "-"),
    (r"\\[\\,;:!/()\[\]\s-]|\\(?=[_{}])", ""),  # LaTeX's spaces, line breaks, maths delimiters and escapes
    (r"""[\s$~^"'`‘’“”]""", ""),
)
_SOFT_HYPHEN = "\u00ad"  # what some PDFs give for a dash at the end of a line
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Source:
    """A `text` made from the `typed` one. Its i-th character stands for `origins[i]` there."""

    typed: str
    text: str
    origins: tuple[Span, ...]

    def span(self, start: int, stop: int) -> Span:
        """Where `text[start:stop]` was typed. Past the end, it is the empty span after the last character."""
        if start < min(stop, len(self.text)):
            return Span(self.origins[start].start, self.origins[min(stop, len(self.text)) - 1].stop)
        end = self.origins[-1].stop if self.origins else 0
        return Span(end, end)

    def error(self, start: int, stop: int, cause: str, hint: str | None = None) -> ParseError:
        return ParseError(cause, hint, self.typed, self.span(start, stop))

    def select(self, indices: Iterable[int]) -> "Source":
        kept = list(indices)
        return Source(self.typed, "".join(self.text[i] for i in kept), tuple(self.origins[i] for i in kept))

    def rewrite(self, regex: str, replacement: str = "") -> "Source":
        origins: list[Span] = []
        done = 0
        for match in re.finditer(regex, self.text):
            origins += [*self.origins[done : match.start()], *[self.span(*match.span())] * len(replacement)]
            done = match.end()
        return Source(self.typed, re.sub(regex, replacement, self.text), (*origins, *self.origins[done:]))


def clean(typed: str) -> Source:
    """Plain notation whose brackets are balanced, and whose braces are all choices."""
    if not isinstance(typed, str):
        raise ParseError(f"an architecture must be a string, not {type(typed).__name__}")
    if len(typed) > MAX_LENGTH:
        cause = f"the string is too long: it has {len(typed):,} characters, and the limit is {MAX_LENGTH:,}"
        raise ParseError(cause, None, typed, Span(MAX_LENGTH, len(typed)))
    pieces = [(char, Span(i, i + 1)) for i, original in enumerate(typed) for char in _plain(original)]
    source = Source(typed, "".join(char for char, _ in pieces), tuple(span for _, span in pieces))
    for regex, replacement in _REWRITES:
        source = source.rewrite(regex, replacement)
    source = _without_grouping_braces(source).rewrite("--+", "-")
    _check_brackets(source)
    return source


def _plain(char: str) -> str:
    """Subscript, italic and full-width characters as ordinary ones; zero-width ones as nothing."""
    if char == _SOFT_HYPHEN:
        return "-"
    return "" if unicodedata.category(char) == "Cf" else unicodedata.normalize("NFKC", char)


def _without_grouping_braces(source: Source) -> Source:
    r"""Drop each pair of braces with no comma of its own. These may straddle parentheses, as in `\text{C(}3,8)`."""
    unclosed: list[tuple[int, int]] = []  # where each brace opened, and inside how many parentheses
    choices: set[int] = set()
    dropped: set[int] = set()
    depth = 0
    for index, char in enumerate(source.text):
        if char in "()":
            depth += 1 if char == "(" else -1
        elif char == "{":
            unclosed.append((index, depth))
        elif char == "," and unclosed and unclosed[-1][1] == depth:
            choices.add(unclosed[-1][0])
        elif char == "}" and unclosed:
            opening, _ = unclosed.pop()
            if opening not in choices:
                dropped |= {opening, index}
    return source.select(index for index in range(len(source.text)) if index not in dropped)


def _check_brackets(source: Source) -> None:
    """Done ahead of the grammar, which would blame the end of the string and not the bracket left open."""
    unclosed: list[int] = []
    for index, char in enumerate(source.text):
        if char in _CLOSERS:
            unclosed.append(index)
            if len(unclosed) > MAX_NESTING:
                raise source.error(index, index + 1, f"brackets may be nested at most {MAX_NESTING} deep")
        elif char in _CLOSERS.values():
            if not unclosed:
                raise source.error(index, index + 1, f"this '{char}' closes nothing", "remove it")
            if _CLOSERS[source.text[unclosed[-1]]] != char:
                break
            unclosed.pop()
    if unclosed:
        index = unclosed[-1]
        opener = source.text[index]
        raise source.error(index, index + 1, f"this '{opener}' is never closed", f"add a '{_CLOSERS[opener]}'")
