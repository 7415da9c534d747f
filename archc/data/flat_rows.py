"""Tells rows that are flattened images from rows of features, by the likeness of neighbouring pixels."""

import numpy as np
from numpy import ndarray

_SHORTEST_SIDE, _MOST_OBLONG = 8, 4
_MOST_VALUES = 1 << 21  # that are looked at
_SMOOTH = 0.75  # of the difference between unrelated values
_UNEQUAL = 1.5
_DIP = 0.9  # of the difference two pixels to either side of the one below


def plain_image_shape(rows: ndarray) -> tuple[int, ...] | None:
    """The (H, W) or (H, W, C) in which each value is like the one beside it, and plainly likest the one below it.

    A spectrum or a signal is smooth too, but has no such second likeness.
    """
    size, sample = rows.shape[1], rows[:: -(-rows.size // _MOST_VALUES)].astype(np.float32)
    sample -= sample.mean(0)
    unrelated = 2 * np.square(sample).mean()

    def difference(step: int) -> float:
        return float(np.square(sample[:, step:] - sample[:, :-step]).mean())

    channels, found = next((count for count in (3, 4) if _has_period(sample, count)), 1), []
    for width in range(_SHORTEST_SIDE, int((size * _MOST_OBLONG) ** 0.5) + 1):
        height, rest = divmod(size, step := width * channels)
        if rest or height < _SHORTEST_SIDE or max(height, width) > _MOST_OBLONG * min(height, width):
            continue
        below, aside = difference(step), min(difference(step - 2 * channels), difference(step + 2 * channels))
        if min(difference(channels), below) < _SMOOTH * unrelated and below < _DIP * aside:
            found.append((below, (height, width, channels)[: 2 + (channels > 1)]))
    return min(found)[1] if found else None


def _has_period(sample: ndarray, count: int) -> bool:
    """Whether the step from one value to the next depends on its place among so many, as it does between channels."""
    if sample.shape[1] % count or sample.shape[1] < count * _SHORTEST_SIDE**2:
        return False
    steps = np.square(np.diff(sample)).mean(0)
    typical = [np.median(steps[start::count]) for start in range(count)]
    return bool(max(typical) > _UNEQUAL * min(typical))
