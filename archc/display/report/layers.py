"""Pictures of what the layers learnt."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.report.parts import BLUE
from archc.model.model import Model
from archc.support.markup import figure, svg, tag

_PLOT_LEFT, _PLOT_TOP, _PLOT_WIDTH, _PLOT_HEIGHT = 52, 10, 270, 140
_SMALLEST_SHOWN = 1e-8  # of the largest eigenvalue


def eigenvalues(model: Model) -> Iterator[Markup]:
    for prefix, filters in model.banks.items():
        if filters.spectrum is not None:
            values = filters.spectrum[filters.spectrum > _SMALLEST_SHOWN * filters.spectrum.max()]
            zeros = len(filters.spectrum) - len(values)
            plot = _log_plot(values) if len(values) else Markup()
            yield figure(plot, str(prefix), f"; {zeros} more are zero" if zeros else "")


def _log_plot(values: ndarray) -> Markup:
    logs = np.log10(values)
    low = int(np.floor(logs.min()))
    high = max(int(np.ceil(logs.max())), low + 1)
    right, bottom = _PLOT_LEFT + _PLOT_WIDTH, _PLOT_TOP + _PLOT_HEIGHT

    def height(log: float) -> str:
        return f"{bottom - _PLOT_HEIGHT * (log - low) / (high - low):.1f}"

    decades = range(low, high + 1)
    places = np.linspace(_PLOT_LEFT, right, len(logs))
    dots = "".join(f"M{x:.1f} {height(log)}h0" for x, log in zip(places, logs, strict=True))
    return svg(
        right + 12,
        bottom + 24,
        tag("path", d="".join(f"M{_PLOT_LEFT} {height(d)}H{right}" for d in decades), stroke="#d5d9df"),
        (tag("text", f"{10.0**d:g}", x=_PLOT_LEFT - 6, y=height(d), dy=4, text_anchor="end") for d in decades),
        tag("path", d=dots, stroke=f"rgb{BLUE}", stroke_width=4, stroke_linecap="round"),
        tag("text", "filter 1", x=_PLOT_LEFT, y=bottom + 17),
        tag("text", str(len(logs)), x=right, y=bottom + 17, text_anchor="end"),
        fill="#566170",
    )
