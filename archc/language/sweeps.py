"""Patterns with choices, expanded to the architectures they stand for."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lark import Token, Tree

from archc.language.architecture import Architecture, parse
from archc.language.errors import ArchitectureError, ParseError, ShapeError
from archc.language.grammar import parse_tree
from archc.language.limits import MAX_CANDIDATES
from archc.language.source import Source, clean
from archc.support.arguments import public

# An empty alternative leaves its choice's "{" behind to mark the gap. In turn, these remove each gap with the dash
# before it, the dash after it, the plus before it or the plus after it, and then those that were part of a word.
_GAPS = (r"-\{+(?=[-+)\]]|\(\*\)|$)", r"(?<![^+(\[])\{+-", r"\+\{+(?=\+|$)", r"^\{+\+", r"\{")


class Candidate(NamedTuple):
    """One string of a sweep, with its architecture or else the reason that it has none."""

    text: str
    architecture: Architecture | None
    error: ArchitectureError | None


@public()
def expand(text: str) -> list[Candidate]:
    """The distinct candidates of a pattern, its last choice changing fastest. Raises ParseError if it is malformed."""
    return distinct(Pattern(text, MAX_CANDIDATES).candidates())


class Pattern:
    """A pattern that has been parsed and counted, and found to fit the `room` that is left in its sweep."""

    def __init__(self, text: str, room: int) -> None:
        self.source = clean(text)
        if not self.source.text:
            raise ParseError("the pattern is empty", "try Km(5,256)-{AP2,MP2}", text)
        self.tree = parse_tree(self.source, "pattern")
        self.count = _count(self.tree)
        if self.count > room:
            total = self.count + MAX_CANDIDATES - room
            shown = f"{total:,}" if total <= 10**9 else "over a billion"
            cause = f"this makes {shown} candidates, and a sweep may have at most {MAX_CANDIDATES:,}"
            raise ParseError(cause, "split it into several sweeps", text)

    def candidates(self) -> Iterator[Candidate]:
        for indices in _selections(self.tree, 0, len(self.source.text)):
            source = self.source.select(indices)
            for gap in _GAPS:
                source = source.rewrite(gap)
            yield _candidate(source)


def _count(node: Tree | Token) -> int:
    if isinstance(node, Token):
        return 1
    counts = map(_count, node.children)
    return sum(counts) if node.data == "choice" else math.prod(counts)


def _selections(tree: Tree, start: int, stop: int) -> Iterator[list[int]]:
    """For each way to settle the tree's choices, the indices from `start` to `stop` that remain."""
    parts: list[Iterable[Iterable[int]]] = []
    for choice in _outermost_choices(tree):
        parts += [[range(start, choice.meta.start_pos)], _alternatives(choice)]
        start = choice.meta.end_pos
    for picked in itertools.product(*parts, [range(start, stop)]):
        yield list(itertools.chain.from_iterable(picked))


def _alternatives(choice: Tree) -> Iterator[list[int]]:
    for alternative in choice.children:
        if alternative.children:
            yield from _selections(alternative, alternative.meta.start_pos, alternative.meta.end_pos)
        else:
            yield [choice.meta.start_pos]


def _outermost_choices(tree: Tree) -> Iterator[Tree]:
    for child in tree.children:
        if isinstance(child, Tree):
            yield from [child] if child.data == "choice" else _outermost_choices(child)


def _candidate(source: Source) -> Candidate:
    if not source.text:
        return Candidate("", None, ShapeError("this candidate has no layers", "Logit alone fits the raw pixels"))
    try:
        architecture = parse(source.text)
    except ShapeError as error:
        return Candidate(source.text, None, error)
    except ParseError as error:
        raise error.at(source.typed, source.span(*error.span)) from None
    return Candidate(str(architecture), architecture, None)


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    firsts: dict[str, Candidate] = {}
    for candidate in candidates:
        firsts.setdefault(candidate.text, candidate)
    return list(firsts.values())
