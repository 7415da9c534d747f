"""Which value is white in 16-bit files that do not declare their depth.

The user says so, or else they are taken to be like the fit's. Their levels never choose a depth: they only show that
the one taken is in doubt, and then the files are refused.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from archc.data.levels import far_brighter, need_16_bits, suggest_another_depth
from archc.data.preprocessing import WHITE_8, WHITE_16, Preprocessing
from archc.errors import DataError

if TYPE_CHECKING:
    from archc.data.files.batch import Batch

_HEADROOM = 1.5  # of a level above white, or above the power of two that it was rounded to
_STATE_IT = "state how many bits they use with --bit-depth (in Python, bit_depth=), such as 12 or 16"


def stated_white(bit_depth: int | None) -> int | None:
    if bit_depth is None:
        return None
    if not isinstance(bit_depth, int | np.integer) or not 8 <= bit_depth <= 16:
        raise DataError(f"the bit depth must be a whole number from 8 to 16, not {bit_depth!r}")
    return 2 ** int(bit_depth) - 1


def undeclared_white(target: Preprocessing, stated: int | None) -> int:
    return stated or (target.white if target.white and target.white > WHITE_8 else WHITE_16)


def with_stated_depth(fitted: Preprocessing, declared: Collection[int | None], stated: int | None) -> Preprocessing:
    """What to bring files to. If the fit's depth is not known, a stated one holds for its images too."""
    if not fitted.white_is_assumed:
        return fitted
    if stated is None and any(declared):
        raise DataError(
            "these files cannot be brought to the scale of the training images, whose 16 bits may not all be in use; "
            + _STATE_IT
        )
    if stated and max(fitted.levels, default=0) > _HEADROOM * stated:
        raise DataError(
            f"the training images use more than {stated.bit_length()} bits, but their depth was not stated; "
            "fit again with --bit-depth, and then files of other depths can be converted"
        )
    return replace(fitted, white=stated) if stated else fitted


def with_training_levels(batch: "Batch", rows: np.ndarray, chosen: Preprocessing, stated: int | None) -> Preprocessing:
    """The record that a model fitted on these rows keeps."""
    levels, paths = _undeclared(batch, rows if any(~np.isnan(batch.levels[rows])) else batch.readable_rows)
    if not paths or (stated and stated != chosen.white) or chosen.white == WHITE_8:
        return chosen
    recorded = chosen.with_levels(levels, depth_is_stated=stated is not None)
    if recorded.white_is_assumed and any(batch.declared_whites):
        raise DataError(
            f"cannot bring 16-bit files such as {paths[levels.argmin()]} to one scale with the files of other depths: "
            f"they may be dark, or use fewer bits; {_STATE_IT}"
        )
    return recorded


def check_files(batch: "Batch", rows: np.ndarray, target: Preprocessing, stated: int | None) -> None:
    """Refuses the files that declare no depth, unless they were read on the scale of the training images."""
    levels, paths = _undeclared(batch, rows)
    if not paths:
        return
    white, brightest = undeclared_white(target, stated), paths[levels.argmax()]
    typical = paths[np.argsort(levels)[len(levels) // 4]]
    if levels.max() > _HEADROOM * white:
        raise DataError(
            f"{brightest} has values up to {levels.max():,.0f}, but was taken for {white.bit_length()}-bit; {_STATE_IT}"
        )
    if target.white_is_assumed and target.levels and far_brighter(levels, target.levels):
        raise DataError(
            f"{brightest} has values up to {levels.max():,.0f}, and the training images only to about "
            f"{max(target.levels):,}, so it may have another depth; fit again with --bit-depth, and give it here too"
        )
    if stated:
        return
    if target.dtype != np.uint16 and not need_16_bits(levels):
        raise DataError(f"16-bit files such as {typical} may be dark, or use fewer bits; {_STATE_IT}")
    if target.levels and suggest_another_depth(levels, target.levels):
        raise DataError(
            f"16-bit files such as {typical} have values up to about {np.median(levels):,.0f}, and the training "
            f"images to about {max(target.levels):,}, so they may have another depth; {_STATE_IT}"
        )


def _undeclared(batch: "Batch", rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    rows = rows[~np.isnan(batch.levels[rows])]
    return batch.levels[rows], [batch.paths[row] for row in rows]
