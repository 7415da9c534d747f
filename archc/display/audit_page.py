"""An audit as one self-contained HTML page, with the pictures."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from markupsafe import Markup

from archc.display.audit import name_of, plain_repeats, summary_rows, telling_images
from archc.display.report.parts import cards, page, section
from archc.display.report.verdict import data_facts
from archc.results.audit import Audit, Item, Repeat
from archc.runtimes import runtime_for
from archc.runtimes.protocol import Runtime
from archc.support.arguments import public
from archc.support.markup import facts_table, figure, tag
from archc.support.output_files import write_whole
from archc.support.pictures import picture

_MOST_SUSPECTS, _MOST_OTHERS, _MOST_OF_A_REPEAT = 100, 24, 3


@public()
def write_audit_report(path: str | PathLike[str], audit: Audit, *, cluster: Any = None) -> None:
    """What `archc audit --report` writes. The page holds small copies of the images that it shows."""
    with runtime_for(cluster, None) as runtime:
        sections = (
            section("Findings", facts_table(summary_rows(audit))),
            *_findings(audit, _Pictures(audit, runtime)),
            section("Data", *data_facts(audit.data)),
        )
    write_whole(Path(path), page(f"An audit of {PurePath(audit.data.name).name or audit.data.name}", sections))


class _Pictures:
    def __init__(self, audit: Audit, runtime: Runtime) -> None:
        self._pixels, self._fetch = audit.pixels, runtime.fetch

    def __call__(self, *items: Item) -> Markup:
        """Side by side, on one scale."""
        images = np.concatenate([self._fetch(self._pixels[item.split], np.array([item.index])) for item in items])
        black, white = (0, 255) if images.dtype == np.uint8 else (min(float(images.min()), 0), float(images.max()))
        shades = (images.astype(np.float32) - black) / (white - black or 1)
        return tag("div", (picture(s, name, title=name) for s, name in zip(shades, map(name_of, items), strict=True)))


def _findings(audit: Audit, pictures: _Pictures) -> Iterator[Markup]:
    suspects = [
        figure(
            pictures(each), tag("b", str(each.label)), " may be ", tag("b", str(each.suggested)),
            f" ({each.probability:.0%})", tag("small", name_of(each)),
        )
        for each in audit.wrong_labels[:_MOST_SUSPECTS]
    ]  # fmt: skip
    advice = (
        "Check them from the top, and stop when most turn out right. The figure is the chance that the label is wrong."
    )
    yield _section("Suspect labels", advice, suspects, len(audit.wrong_labels))
    for title, advice, repeats in (
        ("Conflicting repeats", "One picture has several labels, so at least one is wrong.", audit.conflicting_repeats),
        ("Repeats", "Those in more than one split flatter a score, and come first.", plain_repeats(audit)),
    ):
        yield _section(title, advice, [_repeat(each, pictures) for each in repeats[:_MOST_OTHERS]], len(repeats), 300)
    outliers = [
        figure(pictures(each), tag("b", str(each.label)), tag("small", name_of(each)))
        for each in audit.outliers[:_MOST_OTHERS]
    ]
    advice = "These are unlike the others. Remove what does not belong, and keep what is only rare."
    yield _section("Outliers", advice, outliers, len(audit.outliers))


def _repeat(repeat: Repeat, pictures: _Pictures) -> Markup:
    shown = telling_images(repeat, _MOST_OF_A_REPEAT)
    lines = (tag("small", tag("b", str(image.label)), " ", name_of(image)) for image in shown)
    rest = len(repeat.images) - len(shown)
    return figure(pictures(*shown), *lines, f"and {rest:,} more" * bool(rest))


def _section(title: str, advice: str, figures: Sequence[Markup], count: int, width: int = 150) -> Markup:
    if not figures:
        return Markup()
    rest = f" These are the first {len(figures)} of {count:,}; --csv lists all." * (count > len(figures))
    return section(title, tag("p", advice + rest), cards(figures, width))
