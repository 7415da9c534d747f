"""HTML and SVG in which every string is text unless it was built here."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from archc.support.tables import printable

_VOID = ("img", "meta")


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Markup:
    """In an attribute's name, an underscore stands for a hyphen, or is dropped from the end: `class_`."""
    pairs = "".join(f' {key.rstrip("_").replace("_", "-")}="{_text(str(value))}"' for key, value in attributes.items())
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inside = "".join(part if isinstance(part, Markup) else _text(part) for part in parts)
    return Markup(f"<{name}{pairs}>" + ("" if name in _VOID else f"{inside}</{name}>"))


def svg(width: float, height: float, *children: str | Iterable[str], **attributes: object) -> Markup:
    frame = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}", "role": "img"}
    font = {"font_family": "system-ui, sans-serif", "font_size": 12}
    return tag("svg", *children, xmlns="http://www.w3.org/2000/svg", **frame, **font, **attributes)


def figure(content: Markup, *caption: str, **attributes: object) -> Markup:
    return tag("figure", content, tag("figcaption", caption), **attributes)


def html_table(rows: Sequence[Sequence[str]], **attributes: object) -> Markup:
    """The first row is the header."""
    cells = ((tag("td" if number else "th", cell) for cell in row) for number, row in enumerate(rows))
    return tag("table", (tag("tr", row) for row in cells), **attributes)


def facts_table(rows: Iterable[tuple[str, str]]) -> Markup:
    """Of names and values."""
    left = {"style": "text-align: left"}  # notebooks set all cells flush right
    cells = (tag("tr", tag("th", name, **left), tag("td", value, **left)) for name, value in rows)
    return tag("table", cells, class_="facts")


def _text(text: str) -> str:
    return escape(printable(text))
