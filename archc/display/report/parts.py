"""What the report's sections are made of."""

from markupsafe import Markup

from archc.support.markup import tag

BLUE = (37, 99, 190)
STYLE = Markup("""
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: white; max-width: 1100px;
       margin: 2rem auto; padding: 0 1rem }
h1 { font: 600 1.35rem ui-monospace, monospace; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin: 2rem 0 .7rem; padding-bottom: .2rem; border-bottom: 1px solid #d5d9df }
dl { display: grid; grid-template-columns: max-content auto; gap: .2rem 1.5rem }
dd { margin: 0; font-weight: 600 }
dt, p, figcaption, small { color: #566170 }
section > div { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: flex-start; overflow-x: auto }
p { flex-basis: 100%; margin: 0 }
figure { margin: 0; max-width: 100% }
figcaption { font-size: .85rem; overflow-wrap: anywhere }
img { image-rendering: pixelated; max-width: 100% }
svg { flex: none }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right; overflow-wrap: break-word; max-width: 26rem }
th:first-child, td:first-child { text-align: left }
.matrix td { text-align: center; min-width: 1.4rem; border: 1px solid #eef0f3 }
.matrix th[scope=col] { writing-mode: vertical-rl; text-align: end; padding: .4rem 0; max-height: 12rem }
.mistake { width: 112px }
.mistake img { width: 112px; height: 112px; object-fit: contain; display: block }
.mistake b { color: #1c2430 }
.mistake small { display: block }
""")


def section(title: str, *parts: Markup) -> Markup:
    """Left out if it is empty."""
    return tag("section", tag("h2", title), tag("div", parts)) if parts else Markup()
