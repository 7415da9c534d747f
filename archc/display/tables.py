"""Plain-text tables."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are set flush left, the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<" * left + ">" * (len(widths) - left)
    lines = ("  ".join(f"{cell:{a}{w}}" for cell, a, w in zip(row, aligns, widths, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def percent(share: float | None, spread: float | None = None) -> str:
    if share is None:
        return "–"
    return f"{100 * share:.2f}%" + ("" if spread is None else f" ± {100 * spread:.2f}")
