"""A network as an SVG diagram: from left to right, with a lane for each chain that ends in the features."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from markupsafe import Markup

from archc.language.layers import Bank, Conv, Layer, Pool, Shape, Tap
from archc.language.nodes import Node
from archc.language.syntax import Branch, Classifier
from archc.support.markup import svg, tag

_BOX_HEIGHT, _LANE, _GAP, _MARGIN = 44, 60, 22, 8
_LETTER, _PADDING = 7.6, 18
_INK, _FAINT_INK, _PLAIN = "#1c2430", "#566170", "#eef0f3"
_FILLS = ((Conv, "#ffe2bd"), (Bank, "#cfe4ff"), (Pool, "#d7f0da"))
_CLASSIFIER_FILL = "#e9dcfb"


class _Box(NamedTuple):
    name: str
    detail: str = ""
    fill: str = _PLAIN

    @property
    def width(self) -> int:
        return round(max(len(self.name), 0.9 * len(self.detail)) * _LETTER + _PADDING)


_Path = tuple[_Box, ...]


def drawing(title: str, opening: Sequence[Node], branches: Sequence[Branch], classifier: Classifier) -> Markup:
    """As it is written."""
    paths = [(_first_box(opening), *path) for branch in branches for path in _written_paths(branch)]
    return _drawn(_in_lanes(paths), _Box(str(classifier), "", _CLASSIFIER_FILL), title)


def drawing_with_shapes(
    title: str, opening: Sequence[Node], shape: Shape, networks: Iterable[Sequence[Any]], last: tuple[str, str]
) -> Markup:
    """Of networks of placed layers, and the classifier's name and detail."""
    first = _first_box(opening, str(shape))
    paths = [(first, *(_box(placed.layer, str(placed.output)) for placed in network)) for network in networks]
    return _drawn(_in_lanes(paths), _Box(*last, _CLASSIFIER_FILL), title)


def _first_box(opening: Sequence[Node], detail: str = "") -> _Box:
    return _Box(" + ".join(["images", *map(str, opening)]), detail)


def _box(layer: Layer, detail: str = "") -> _Box:
    return _Box(str(layer), detail, next((fill for kind, fill in _FILLS if isinstance(layer, kind)), _PLAIN))


def _written_paths(branch: Branch) -> Iterator[_Path]:
    """The networks of a `(*)` depend on shapes, so here it is only named."""
    stem: _Path = ()
    for layer in branch.layers:
        if isinstance(layer, Tap):
            yield (*stem, *map(_box, layer.layers))
        else:
            stem += (_box(layer),)
    yield (*stem, _Box("(*)", "at each C")) if branch.depths else stem


def _in_lanes(paths: list[_Path]) -> list[_Path]:
    """In the order of a walk down their tree, the longest first, so that no line crosses a box."""
    paths = sorted(dict.fromkeys(paths), key=len, reverse=True)
    starts = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1))
    numbers = {start: number for number, start in enumerate(starts)}
    return sorted(paths, key=lambda path: [*(numbers[path[: end + 1]] for end in range(len(path))), len(numbers)])


def _drawn(paths: list[_Path], last: _Box, title: str) -> Markup:
    depth = max(map(len, paths))
    widths = [max(path[column].width for path in paths if column < len(path)) for column in range(depth)]
    lefts = list(accumulate((width + _GAP for width in widths), initial=_MARGIN))
    top, join = _MARGIN + _BOX_HEIGHT // 2, lefts[-1] - _GAP // 2
    heights: dict[_Path, int] = {}  # of each box, which is known by the path up to it
    lines, boxes = [], []
    for lane, path in enumerate(paths):
        y = top + lane * _LANE
        fork = max(1, sum(path[:end] in heights for end in range(1, len(path) + 1)))
        lines.append(f"M{lefts[fork - 1] + widths[fork - 1] // 2} {heights.get(path[:fork], y)}V{y}H{join}V{top}")
        for column, box in enumerate(path):
            if heights.setdefault(path[: column + 1], y) == y:
                boxes.append(_drawn_box(box, lefts[column], y, widths[column]))
    lines.append(f"M{join} {top}H{lefts[-1]}")
    width, height = lefts[-1] + last.width + _MARGIN, 2 * top + (len(paths) - 1) * _LANE
    return svg(
        width,
        height,
        tag("title", title),
        tag("rect", width=width, height=height, fill="white"),
        tag("path", d="".join(lines), fill="none", stroke=_FAINT_INK, stroke_width=1.5),
        boxes,
        _drawn_box(last, lefts[-1], top, last.width),
        text_anchor="middle",
    )


def _drawn_box(box: _Box, left: int, y: int, width: int) -> Markup:
    frame = {"x": left, "y": y - _BOX_HEIGHT // 2, "width": width, "height": _BOX_HEIGHT, "rx": 6}
    middle = left + width / 2
    return tag(
        "g",
        tag("rect", **frame, fill=box.fill, stroke=_FAINT_INK),
        tag("text", box.name, x=middle, y=y - 3 if box.detail else y + 4, fill=_INK, font_weight=600),
        tag("text", box.detail, x=middle, y=y + 13, fill=_FAINT_INK, font_size=11) if box.detail else "",
    )
