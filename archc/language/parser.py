"""From a string to its syntax tree."""

from collections.abc import Sequence

from lark import Token, Tree

from archc.language.errors import ArchitectureError, ParseError, ShapeError, Span
from archc.language.grammar import parse_tree
from archc.language.layers import Layer, walk
from archc.language.limits import MAX_LAYERS
from archc.language.nodes import Node
from archc.language.source import Source, clean
from archc.language.syntax import Branch, Classifier, Flip, Logit, Parts, Shift, too_many_layers
from archc.language.vocabulary import build_node


def parse_parts(text: str) -> Parts:
    source = clean(text).rewrite("_")
    if not source.text:
        raise ParseError("the architecture is empty", "try Km(5,256)-AP2", text)
    if (brace := source.text.find("{")) >= 0:
        cause = "braces with commas list alternatives, but one architecture is needed here"
        raise source.error(brace, brace + 1, cause, "pick one, or compare them with `archc sweep`")
    return _Builder(source).architecture(parse_tree(source, "architecture"))


class _Builder:
    """Turns Lark's tree into archc's, with a method for each rule of the grammar."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.flip = False
        self.shifts = 0
        self.classifier: Classifier | None = None

    def architecture(self, tree: Tree) -> Parts:
        branches = tuple(self.branch(child) for child in tree.children)
        return Parts(branches, self.classifier or Logit(), self.flip, self.shifts)

    def branch(self, tree: Tree) -> Branch:
        """Flip, Shift and the classifier are taken off the branch's ends: they belong to the whole architecture."""
        chain, depths, *after_depths = tree.children
        nodes = self.chain(chain)
        for word in map(self.word, after_depths):
            if not isinstance(word, Classifier):
                raise self._error(word.span, "only the classifier may follow (*)", "move the (*) to the branch's end")
            nodes.append(word)
        if isinstance(nodes[-1], Classifier):
            self._set_classifier(nodes[-1])
            del nodes[-1]
        openings: set[type[Node]] = {Flip, Shift}
        while nodes and type(nodes[0]) in openings:
            openings.remove(type(nodes[0]))
            self._set_opening(nodes.pop(0))
        return Branch(self._only_layers(nodes), bool(depths), span=self._span(tree))

    def chain(self, tree: Tree) -> list[Node]:
        links = (self.repetition(link) if link.data == "repetition" else [self.word(link)] for link in tree.children)
        return [node for link in links for node in link]

    def repetition(self, tree: Tree) -> list[Node]:
        chain, number = tree.children
        nodes, times = self.chain(chain), float(str(number))
        if not (times.is_integer() and 1 <= times <= MAX_LAYERS):
            cause = f"the number of repetitions must be a whole number from 1 to {MAX_LAYERS}"
            raise self._error(self._span(tree), cause)
        if (count := int(times) * len(list(walk(nodes)))) > MAX_LAYERS:
            raise too_many_layers(count).at(self.source.typed, self._span(tree))
        return nodes * int(times)

    def word(self, tree: Tree) -> Node:
        name, *children = tree.children
        arguments = [
            float(each) if isinstance(each, Token) else self._only_layers(self.chain(each)) for each in children
        ]
        span = self._span(tree)
        try:
            return build_node(str(name), arguments, span)
        except ArchitectureError as error:
            raise error.at(self.source.typed, span) from None

    def _set_opening(self, word: Node) -> None:
        if not isinstance(word, Shift):
            self.flip = True
        elif self.shifts in (0, word.copies):
            self.shifts = word.copies
        else:
            cause = f"an ensemble has one set of images, but this one has both {Shift(self.shifts)} and {word}"
            raise self._error(word.span, cause, "write it once, at the very start")

    def _set_classifier(self, classifier: Classifier) -> None:
        if self.classifier not in (None, classifier):
            cause = f"an ensemble has one classifier, but this one has both {self.classifier} and {classifier}"
            raise self._error(classifier.span, cause, "name it once, at the very end")
        self.classifier = classifier

    def _only_layers(self, nodes: Sequence[Node]) -> tuple[Layer, ...]:
        for node in nodes:
            if not isinstance(node, Layer):
                place, end = ("first", "start") if isinstance(node, Flip | Shift) else ("last", "end")
                raise self._error(node.span, f"{node} can only come {place}", f"write it once, at the very {end}")
        return tuple(node for node in nodes if isinstance(node, Layer))

    def _span(self, tree: Tree) -> Span:
        return self.source.span(tree.meta.start_pos, tree.meta.end_pos)

    def _error(self, span: Span | None, cause: str, hint: str | None = None) -> ShapeError:
        return ShapeError(cause, hint, self.source.typed, span)
