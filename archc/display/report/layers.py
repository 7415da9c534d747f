"""Pictures of what the layers learnt."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup
from numpy import ndarray

from archc.display.report.parts import BLUE, figure, picture
from archc.language import Bank
from archc.model.model import Model
from archc.solvers.filters import Filters
from archc.support.markup import svg, tag

_MOST_FILTERS, _FILTERS_IN_A_ROW, _FILTER_PIXELS = 256, 32, 33
_PLOT_LEFT, _PLOT_TOP, _PLOT_WIDTH, _PLOT_HEIGHT = 52, 10, 270, 140
_SMALLEST_SHOWN = 1e-8  # of the largest eigenvalue


def first_filters(model: Model) -> Iterator[Markup]:
    """Of each bank that no other precedes."""
    for prefix, filters in model.banks.items():
        if not any(isinstance(layer, Bank) for layer in prefix.layers[:-1]):
            patterns = _patterns(filters)[:_MOST_FILTERS]
            width = min(len(patterns), _FILTERS_IN_A_ROW) * _FILTER_PIXELS
            shown = picture(_mosaic(patterns), f"filters of {prefix.bank}", width=width)
            yield figure(shown, f"{prefix.bank}: {len(patterns)} of {prefix.bank.filters} filters")


def eigenvalues(model: Model) -> Iterator[Markup]:
    for prefix, filters in model.banks.items():
        if filters.spectrum is not None:
            values = filters.spectrum[filters.spectrum > _SMALLEST_SHOWN * filters.spectrum.max()]
            zeros = len(filters.spectrum) - len(values)
            plot = _log_plot(values) if len(values) else Markup()
            yield figure(plot, str(prefix), f"; {zeros} more are zero" if zeros else "")


def _patterns(filters: Filters) -> ndarray:
    """Filters × size × size × channels. A Km's are its centroids."""
    if filters.centroids is None:
        return np.moveaxis(filters.weights, 3, 0)
    return filters.centroids.reshape(-1, *filters.weights.shape[:3])


def _mosaic(patterns: ndarray) -> ndarray:
    """Each at full contrast about mid-grey, with white between them."""
    if patterns.shape[3] != 3:  # the mean of a filter's channels may well be zero, so show its strongest
        strongest = np.square(patterns).sum((1, 2)).argmax(1)
        patterns = np.take_along_axis(patterns, strongest[:, None, None, None], 3)
    shades = 0.5 + patterns / (2 * np.abs(patterns).max((1, 2, 3), keepdims=True) + 1e-30)
    columns = min(len(shades), _FILTERS_IN_A_ROW)
    cells = np.pad(shades, ((0, -len(shades) % columns), (0, 1), (0, 1), (0, 0)), constant_values=1)
    return np.vstack([np.hstack(list(row)) for row in cells.reshape(-1, columns, *cells.shape[1:])])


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
