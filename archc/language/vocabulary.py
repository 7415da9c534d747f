"""Finds the node that a name and its arguments spell, or what the writer may have meant."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from archc.language.errors import ParseError, Span
from archc.language.layers import Layer
from archc.language.nodes import NODE_TYPES, Node, Spelling

Argument = float | tuple[Layer, ...]

# What other libraries, and plain English, call the same things.
_SYNONYMS = {
    "conv": "C",
    "fwm": "C_FWM",
    "ewm": "C_EWM",
    "pca": "C_PCA",
    "kmeans": "Km",
    "relu": "R",
    "crelu": "R2",
    "avgpool": "AP",
    "maxpool": "MP",
    "softmax": "Logit",
}
_LEAST_LIKENESS = 0.5
_LONGEST_WORD = 12  # characters; no real word is longer


class _Reading(NamedTuple):
    """A spelling that fits a name, and the digits left over: `AP` and "2" for `AP2`."""

    node_type: type[Node]
    spelling: Spelling
    suffix: str


def build_node(name: str, arguments: Sequence[Argument], span: Span) -> Node:
    """Errors raised here have no text: the caller knows it, and adds it."""
    readings = list(_readings(name))
    if not readings:
        raise ParseError(f"unknown layer '{_shortened(name)}'", _suggestion(name, arguments))
    for node_type, spelling, suffix in readings:
        values = [float(suffix), *arguments] if suffix else arguments
        if bool(suffix) == spelling.suffixed and _takes(node_type, spelling, values):
            return node_type(**spelling.implies, **dict(zip(spelling.arguments, values, strict=True)), span=span)
    raise _wrong_arguments([reading.spelling for reading in readings], arguments)


def _spellings() -> Iterator[tuple[type[Node], Spelling]]:
    return ((node_type, spelling) for node_type in NODE_TYPES.values() for spelling in node_type.spellings)


def _key(name: str) -> str:
    return name.replace("_", "").lower()


def _shortened(name: str) -> str:
    return name if len(name) <= 2 * _LONGEST_WORD else name[:_LONGEST_WORD] + "…"


def _readings(name: str) -> Iterator[_Reading]:
    key = _key(name)
    for node_type, spelling in _spellings():
        suffix = key.removeprefix(_key(spelling.name))
        if not suffix or (spelling.suffixed and suffix.isdecimal()):
            yield _Reading(node_type, spelling, suffix)


def _takes(node_type: type[Node], spelling: Spelling, values: Sequence[Argument]) -> bool:
    """Whether the values are as many as the spelling's arguments, with numbers and layers in the right places."""
    types = node_type.field_types()
    wanted = [types[name] in (int, float) for name in spelling.arguments]
    return wanted == [isinstance(value, float) for value in values]


def _wrong_arguments(spellings: Sequence[Spelling], arguments: Sequence[Argument]) -> ParseError:
    name = spellings[0].name
    cause = f"wrong arguments for {name}" if arguments else f"{name} needs arguments"
    grid = next((spelling for spelling in spellings if spelling.suffixed), None)
    usages = [spelling.usage for spelling in spellings]
    match arguments:
        case [float(cells)] if grid and len(spellings) > 1:
            return ParseError(cause, f"did you mean {grid.write(f'{cells:g}')}? A window is written {usages[0]}")
    return ParseError(cause, f"write {' or '.join(usages)}")


def _suggestion(name: str, arguments: Sequence[Argument]) -> str:
    if meant := _two_words(name) or _nearest_word(name, arguments):
        return f"did you mean {meant}?"
    return f"the layers are {', '.join(dict.fromkeys(spelling.name for _, spelling in _spellings()))}"


def _two_words(name: str) -> str | None:
    """`R2-AP2` for `R2AP2`, which is what `R2 AP2` comes to."""
    for split in range(1, min(len(name), _LONGEST_WORD)):
        for first, second in itertools.product(_readings(name[:split]), _readings(name[split:])):
            if first.suffix or not first.spelling.arguments:
                return f"{first.spelling.name}{first.suffix}-{second.spelling.name}{second.suffix}"
    return None


def _nearest_word(name: str, arguments: Sequence[Argument]) -> str | None:
    key = _key(name)
    stem = key.rstrip("0123456789")
    digits = key.removeprefix(stem)
    if stem in _SYNONYMS:
        return _SYNONYMS[stem] + digits
    spellings = [spelling for _, spelling in _spellings()]
    fitting = [each.name for each in spellings if not each.suffixed and len(each.arguments) == len(arguments)]
    if digits and not arguments:
        fitting += [each.name + digits for each in spellings if each.suffixed]
    for words in (fitting, [each.name for each in spellings]):
        if close := [word for word in words if _likeness(key, _key(word)) >= _LEAST_LIKENESS]:
            return max(close, key=lambda word: (_likeness(key, _key(word)), _key(word)[0] == key[0]))
    return None


def _likeness(typed: str, word: str) -> float:
    """From 0 to 1. Swapped letters count as a full match, which difflib alone would rate poorly in so short a word."""
    return 1 if sorted(typed) == sorted(word) else difflib.SequenceMatcher(None, typed, word).ratio()
