"""Applies the Lark grammar. Lark's exceptions stop here."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

from lark import Lark, Token, Tree, UnexpectedInput

from archc.language.errors import ParseError
from archc.language.source import Source

GRAMMAR = files("archc_grammar").joinpath("archc.lark").read_text(encoding="utf-8")

_DESCRIPTIONS = {
    "NAME": "a layer",
    "NUMBER": "a number",
    "COMMA": "','",
    "MINUS": "'-'",
    "PLUS": "'+'",
    "STAR": "'*'",
    "RPAR": "')'",
    "RSQB": "']'",
    "$END": "the end of the string",
}

# Common slips: what precedes the fault, what starts at it, and the fix.
_HINTS = (
    (r"[(,]$", r"-[0-9.]", "numbers cannot be negative"),
    (r"\(\*\)(-.*)?$", r"[-\[(]", "(*) ends its branch: only the classifier may follow it"),
    (r"\]\*?$", r"", "a repetition is written [C(3,256)-AP(3,2)]*2"),
    (r"", r"\*[0-9]", "put the layers to repeat in square brackets: [C(3,256)-AP(3,2)]*2"),
    (r"", r"\*", "the ensemble of a network's depths is written (*)"),
    (r"\)$", r"[a-zA-Z\[]", "join layers with '-'"),
    (r"[-+]$", r"$", "add a layer, or remove the last character"),
    (r"\([0-9.]+$", r"[^()]+\)", "separate numbers with ','"),
    (r"", r"\\", "remove this LaTeX command"),
)


@cache
def _lark() -> Lark:
    return Lark(GRAMMAR, parser="lalr", start=["architecture", "pattern"], propagate_positions=True)


def parse_tree(source: Source, rule: Literal["architecture", "pattern"]) -> Tree:
    try:
        return _lark().parse(source.text, start=rule)
    except UnexpectedInput as error:
        at_end = isinstance(token := getattr(error, "token", None), Token) and token.type == "$END"
        position = len(source.text) if at_end else error.pos_in_stream or 0
        raise _unexpected(source, position, rule) from None


def _unexpected(source: Source, position: int, rule: str) -> ParseError:
    before, after = source.text[:position], source.text[position:]
    word = re.match(r"\(\*\)|\\?[a-zA-Z0-9]{1,20}|.", after)
    found = word.group() if word else ""
    cause = f"unexpected {found!r}" if found else "the string ends too soon"
    if rule == "architecture":
        cause += f": expected {_expected_after(before)}"
    hint = next((hint for left, right, hint in _HINTS if re.search(left, before) and re.match(right, after)), None)
    return source.error(position, position + len(found), cause, hint)


def _expected_after(text: str) -> str:
    """What could follow. An LALR parser's own error lists more, having merged the states of different contexts."""
    parser = _lark().parse_interactive(text, start="architecture")
    parser.exhaust_lexer()
    accepted = parser.accepts()
    *others, last = (description for terminal, description in _DESCRIPTIONS.items() if terminal in accepted)
    return f"{', '.join(others)} or {last}" if others else last
