"""An audit as text, as CSV, and as a notebook's table."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from archc.results.audit import Audit, Item, Repeat
from archc.support.markup import facts_table, html_table, tag
from archc.support.tables import csv_text, table
from archc.support.units import counted, format_seconds
from archc.support.views import html_of

MOST_SHOWN = 20
_MOST_OF_A_REPEAT = 4
_WEAK_AGREEMENT = 0.7

Rows = list[Sequence[str]]


def audit_text(audit: Audit, most: int = MOST_SHOWN) -> str:
    parts = [table(summary_rows(audit), left=2)]
    for title, rows, rest in _tables(audit, most):
        parts.append(f"{title}\n{table(rows, left=len(rows[0]))}" + f"\n{rest}" * bool(rest))
    return "\n\n".join(parts)


def summary_rows(audit: Audit) -> list[tuple[str, str]]:
    likely, repeats = len(audit.likely_wrong_labels), audit.repeats
    shots = f"{counted(sum(len(r.images) for r in repeats), 'image')} are shots of {counted(len(repeats), 'picture')}"
    across = sum(repeat.spans_splits for repeat in repeats)
    agreement = f"{audit.agreement:.1%} of the labels, by fits that did not see them"
    weak = "; the classes are hard to tell apart, so many suspects will be right" * (audit.agreement < _WEAK_AGREEMENT)
    rows = [
        ("audited", f"{counted(audit.images, 'image')}, in {format_seconds(audit.seconds)}"),
        ("confirmed", agreement + weak),
        ("wrong labels", f"{likely:,} likely, and {len(audit.wrong_labels) - likely:,} more worth a look"),
        ("repeats", shots + f"; {across:,} in more than one split" * bool(across) if repeats else "none"),
        ("conflicting repeats", f"{len(audit.conflicting_repeats):,}" if audit.conflicting_repeats else "none"),
        ("outliers", f"{len(audit.outliers):,}" if audit.outliers else "none"),
    ]
    if lone := audit.unsupported_classes:
        names = ", ".join(map(str, lone[:MOST_SHOWN])) + ", …" * (len(lone) > MOST_SHOWN)
        rows.append(("cannot be confirmed", f"classes of a single image or group: {names}"))
    return rows


def audit_csv(audit: Audit) -> str:
    """A row for each finding and image. The images of one repeat share a number."""

    def row(finding: str, item: Item, suggested: object = "", score: object = "", repeat: object = "") -> list[object]:
        return [item.path, item.label, suggested, finding, score, repeat, item.split]

    return csv_text([
        ["path", "label", "suggested", "finding", "score", "repeat", "split"],
        *(row("wrong label", each, each.suggested, each.probability) for each in audit.wrong_labels),
        *(
            row("conflicting repeat" if repeat.is_conflicting else "repeat", image, repeat=number)
            for number, repeat in enumerate(audit.repeats, 1)
            for image in repeat.images
        ),
        *(row("outlier", each, score=each.score) for each in audit.outliers),
    ])  # fmt: skip


def name_of(item: Item) -> str:
    return item.path if isinstance(item.path, str) else f"{item.split} image {item.path}"


def plain_repeats(audit: Audit) -> list[Repeat]:
    """Those whose labels agree; first those that flatter a score."""
    return sorted((r for r in audit.repeats if not r.is_conflicting), key=lambda repeat: not repeat.spans_splits)


def _tables(audit: Audit, most: int) -> Iterator[tuple[str, Rows, str]]:
    """Each with its title, and a line on what it leaves out."""
    wrong: Rows = [
        (name_of(each), str(each.label), str(each.suggested), f"{each.probability:.0%}")
        for each in audit.wrong_labels[:most]
    ]
    odd: Rows = [(name_of(each), str(each.label), f"{each.score:.2f}") for each in audit.outliers[:most]]
    conflicting, plain = audit.conflicting_repeats, plain_repeats(audit)
    for title, header, rows, count in (
        ("Suspect labels", ("path", "label", "suggested", "wrong"), wrong, len(audit.wrong_labels)),
        ("Conflicting repeats", ("", "path", "label"), _repeat_rows(conflicting[:most]), len(conflicting)),
        ("Repeats", ("", "path", "label"), _repeat_rows(plain[:most]), len(plain)),
        ("Outliers", ("path", "label", "score"), odd, len(audit.outliers)),
    ):
        if rows:
            yield title, [header, *rows], f"… and {count - most:,} more; --csv and --json list all" * (count > most)


def _repeat_rows(repeats: Sequence[Repeat]) -> Rows:
    rows: Rows = []
    for number, repeat in enumerate(repeats, 1):
        shown = telling_images(repeat, _MOST_OF_A_REPEAT)
        rows += [("" if place else str(number), name_of(image), str(image.label)) for place, image in enumerate(shown)]
        rows += [("", f"and {len(repeat.images) - len(shown):,} more", "")] * (len(repeat.images) > len(shown))
    return rows


def telling_images(repeat: Repeat, most: int) -> list[Item]:
    """First one of each label, and of each split."""
    by_label = {image.label: image for image in reversed(repeat.images)}
    by_split = {image.split: image for image in reversed(repeat.images)}
    return list(dict.fromkeys([*reversed(by_label.values()), *by_split.values(), *repeat.images[:most]]))[:most]


@html_of.register
def _html(audit: Audit) -> Markup:
    tables = (tag("h4", title) + html_table(rows) for title, rows, _ in _tables(audit, MOST_SHOWN))
    return tag("div", facts_table(summary_rows(audit)), tables)
