"""Line charts, as narrow as a phone."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from archc.support.markup import figure, svg, tag

COLOURS = ("#2563be", "#d9730d", "#1a8a5a", "#b03a8c", "#566170")
_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 10, 264, 200
_MOST_TICK_LETTERS = 4
_RIGHT, _BOTTOM = _LEFT + _WIDTH, _TOP + _HEIGHT


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def of_shares(cls, title: str, least: float = 0) -> "Axis":
        """From below `least` up to 100%."""
        step = next((step for step in (0.005, 0.01, 0.02, 0.05, 0.1) if least >= 1 - 5 * step), 0.2)
        return cls(title, 1 - 5 * step, 1, {1 - n * step: f"{100 - 100 * n * step:.4g}%" for n in range(6)})

    @classmethod
    def of_values(cls, title: str, low: float, high: float) -> "Axis":
        """Between round numbers that take these in."""
        span = high - low or abs(high) or 1
        unit = 10.0 ** math.floor(math.log10(span / 6))
        step = next(factor * unit for factor in (1, 2, 2.5, 5, 10) if factor * unit >= span / 6)
        start = math.floor(low / step)
        ticks = np.arange(start, max(math.ceil(high / step), start + 1) + 1) * step
        texts = [f"{tick:z.12g}" for tick in ticks]
        every = 1 if max(map(len, texts)) <= _MOST_TICK_LETTERS else 2
        return cls(title, ticks[0], ticks[-1], dict(list(zip(ticks, texts, strict=True))[::every]))

    def places(self, values: ArrayLike, start: int, end: int) -> np.ndarray:
        return np.interp(np.asarray(values, float), (self.low, self.high), (start, end)).round(1)


class Line(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    dots: Sequence[tuple[float, float]] | np.ndarray = ()
    is_a_cloud: bool = False  # of many faint dots


def chart(description: str, across: Axis, up: Axis, lines: Sequence[Line], caption: str) -> Markup:
    def points(x: ArrayLike, y: ArrayLike) -> list[str]:
        places = across.places(x, _LEFT, _RIGHT), up.places(y, _BOTTOM, _TOP)
        return [point for point, _ in groupby(f"{x:g} {y:g}" for x, y in zip(*places, strict=True))]

    def drawn(line: Line, colour: str) -> Markup:
        dots = "".join(f"M{point}h0" for point in points(*np.reshape(line.dots, (-1, 2)).T))
        way = "L".join(points(line.x, line.y))
        stroke = tag("path", d=f"M{way}", stroke_width=2, stroke_linejoin="round") if way else ""
        look = {"stroke_width": 3, "opacity": 0.55} if line.is_a_cloud else {"stroke_width": 8}
        return tag("g", stroke, tag("path", d=dots, **look), stroke=colour, stroke_linecap="round", fill="none")

    columns = dict(zip(across.places(list(across.ticks), _LEFT, _RIGHT).tolist(), across.ticks.values(), strict=True))
    rows = dict(zip(up.places(list(up.ticks), _BOTTOM, _TOP).tolist(), up.ticks.values(), strict=True))
    grid = [*(f"M{_LEFT} {y}H{_RIGHT}" for y in rows), *(f"M{x} {_TOP}V{_BOTTOM}" for x in columns)]
    picture = svg(
        _RIGHT + 22,
        _BOTTOM + 40,
        tag("title", description),
        tag("path", d="".join(grid), stroke="#e1e4e8"),
        (tag("text", text, x=_LEFT - 6, y=y + 4, text_anchor="end") for y, text in rows.items()),
        (tag("text", text, x=x, y=_BOTTOM + 17) for x, text in columns.items()),
        tag("text", across.title, x=_LEFT + _WIDTH // 2, y=_BOTTOM + 34),
        tag("text", up.title, transform=f"translate(10 {_TOP + _HEIGHT // 2}) rotate(-90)"),
        reversed(list(map(drawn, lines, COLOURS))),
        fill="#566170",
        text_anchor="middle",
    )
    keys = (
        tag("div", tag("span", class_="key", style=f"background: {colour}"), line.name)
        for line, colour in zip(lines, COLOURS, strict=False)
        if line.name
    )
    return figure(picture, *keys, caption)
