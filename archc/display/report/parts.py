"""What pages are made of."""

from collections.abc import Iterable

from markupsafe import Markup

from archc.support.markup import tag

BLUE = (37, 99, 190)
_NOTHING_FROM_OUTSIDE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = Markup("""
* { box-sizing: border-box }
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: white; max-width: 1132px;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 1.5rem; line-height: 1.25; margin: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .7rem; padding-bottom: .2rem; border-bottom: 1px solid #d5d9df }
h3 { font-size: 1rem; margin: .6rem 0 -.4rem }
code { font: .9em ui-monospace, monospace; background: #f3f4f6; padding: .05rem .25rem; border-radius: 3px }
p, figcaption, small, summary, .facts th { color: #566170 }
b { color: #1c2430 }
section > div, details > div { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: flex-start }
p, h3, ol, ul, details, .facts, .cards, .lanes { flex-basis: 100%; min-width: 0 }
p, ol, ul { margin: 0 }
ol, ul { padding-left: 1.4rem }
li { margin-bottom: .5rem; max-width: 52rem }
ul li { margin: 0; color: #566170 }
summary { cursor: pointer }
details[open] summary { margin-bottom: .7rem }
figure { margin: 0; max-width: 100% }
section > div > figure { min-width: 16rem }
figcaption { font-size: .85rem; width: 0; min-width: 100% }
img { image-rendering: pixelated; max-width: 100% }
svg { max-width: 100%; height: auto; display: block }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .45rem; text-align: right; vertical-align: top }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.facts { table-layout: fixed; width: 100% }
.facts th { font-weight: 400; width: 12rem; white-space: pre-wrap }
.scroll { overflow-x: auto; max-width: 100%; overflow-wrap: break-word }
.scroll td, .scroll th { max-width: 16rem }
.matrix td { text-align: center; min-width: 1.4rem; border: 1px solid #eef0f3 }
.matrix th[scope=col] { writing-mode: vertical-rl; text-align: end; padding: .4rem 0; max-height: 12rem }
.headline { flex: 1 1 300px; max-width: 538px }
.headline strong { font-size: 2.2rem; line-height: 1.2; margin-right: .4rem }
.bar { background: #eef0f3; height: .7rem; margin: .2rem 0 .4rem }
.bar div { height: 100% }
.key { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(var(--least, 150px), 100%), 1fr));
         gap: 1rem }
.cards figure > div { display: flex; gap: 4px }
.cards img { flex: 1; width: 0; aspect-ratio: var(--aspect, 1); object-fit: contain;
             background: #f3f4f6; image-rendering: auto }
.cards small { display: block }
.lane { display: flex; flex-wrap: wrap; gap: .3rem; align-items: center; padding: .4rem 0;
        border-top: 1px solid #eef0f3 }
.lane > span { padding: .15rem .5rem; border-radius: 5px; text-align: center; font-size: .85rem; font-weight: 600 }
.lane span small { display: block; font-weight: 400 }
@media (max-width: 600px) { .facts th { width: 7rem } .scroll { font-size: .85rem } }
""")


def page(title: str, *sections: Markup | Iterable[Markup]) -> str:
    """One file, with no script and nothing loaded from elsewhere."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NOTHING_FROM_OUTSIDE),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', tag('h1', title), *sections), lang='en')}\n"


def section(title: str, *parts: Markup) -> Markup:
    """Left out if it is empty."""
    return tag("section", tag("h2", title), tag("div", parts)) if parts else Markup()


def titled(title: str, *parts: Markup) -> Markup:
    """A part of a section, left out if it is empty."""
    return tag("h3", title) + Markup().join(parts) if parts else Markup()


def folded(title: str, *parts: Markup) -> Markup:
    """The same, until the reader opens it."""
    return tag("details", tag("summary", title), tag("div", parts)) if parts else Markup()


def scrolling(table: Markup) -> Markup:
    """Sideways, where the screen is too narrow for it."""
    return tag("div", table, class_="scroll")


def cards(figures: Iterable[Markup], least_width: int = 150) -> Markup:
    """In a grid. Each figure starts with a `div` of pictures, which share its width."""
    return tag("div", figures, class_="cards", style=f"--least: {least_width}px")
