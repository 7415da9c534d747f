"""The page of `archc predict --why`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup
from numpy import ndarray
from PIL import Image

from archc.data import Preprocessing
from archc.display.heat import ANOMALY_LEGEND, LEGEND, anomaly_picture, heat_picture
from archc.display.report.parts import cards, page, section, titled
from archc.display.tasks import WORDS
from archc.results.file_predictions import about_files
from archc.results.reasons import Reason, Reasons, Witness
from archc.support.markup import figure, tag
from archc.support.pictures import picture
from archc.support.units import counted
from archc.support.views import html_of

MOST_IMAGES = 1000
_MOST_IN_A_NOTEBOOK = 12
_LOSSY_ABOVE = 48 * 48  # pixels
_LEGENDS = {
    "classes": LEGEND,
    "number": "Orange parts raise the value, and blue parts lower it.",
    "labels": "Orange parts speak for the label, and blue parts against it.",
    "anomaly": ANOMALY_LEGEND,
}
_PAIR = "display: flex; gap: 4px; align-items: flex-start"
_COLUMN = "flex: 1 1 300px; min-width: 0; max-width: 538px; display: flex; flex-wrap: wrap; gap: 1rem"


def small_copy(pixels: ndarray, preprocessing: Preprocessing, side: int) -> ndarray:
    """Grey or RGB from 0 to 255, of at most that square's area. What has no sure white gets the full contrast."""
    values = pixels.astype(np.float32) if pixels.shape[2] == 3 else pixels.mean(2, np.float32)
    black, white = 0, preprocessing.white
    if white is None or preprocessing.white_is_assumed:
        black, white = values.min(), values.max()
    image = Image.fromarray(np.rint(255 * np.clip((values - black) / (white - black or 1), 0, 1)).astype(np.uint8))
    shrink = min(1, side / math.sqrt(image.width * image.height))
    size = math.ceil(image.width * shrink), math.ceil(image.height * shrink)
    return np.atleast_3d(np.asarray(image.resize(size)))


def why_page(reasons: Reasons) -> str:
    answers = (
        section(title, *_answer(each, reasons)) for each, title in zip(reasons.images, _titles(reasons), strict=True)
    )
    return page(f"The reasons for {counted(len(reasons), 'prediction')}", _guide(reasons), answers)


@html_of.register
def _in_a_notebook(reasons: Reasons) -> Markup:
    shown = list(zip(reasons.images[:_MOST_IN_A_NOTEBOOK], _titles(reasons), strict=False))
    figures = (figure(_pair(each, reasons), f"{each.path}: {title}") for each, title in shown)
    rest = f" And {len(reasons) - len(shown):,} more." * (len(reasons) > len(shown))
    return tag(
        "div", tag("div", figures, style="display: flex; flex-wrap: wrap"), tag("p", _LEGENDS[reasons.task] + rest)
    )


def _titles(reasons: Reasons) -> Iterator[str]:
    if reasons.task == "classes":
        return (f"{each.label} ({each.probability:.0%})" for each in reasons.images)
    files = about_files([each.path for each in reasons.images], reasons.predictions)
    return map(", ".join, WORDS[reasons.task].answers(files))


def _guide(reasons: Reasons) -> Iterator[Markup]:
    yield tag("p", f"Each image is shown as the model saw it, beside its heat map. {_LEGENDS[reasons.task]}")
    if reasons.task != "classes":
        return
    if reasons.remark:
        yield tag("p", f"No training images are shown, because {reasons.remark}.")
        return
    yield tag("p", "With it are the training images that weighed most, and what each added to the answer's log-odds.")
    witnesses = [witness for reason in reasons.images for witness in reason.support + reason.opposition]
    if any(witness.path and witness.picture is None for witness in witnesses):
        option = tag("code", "--training-folder")
        yield tag("p", "Those with no picture were not found, or have changed. ", option, " says where they are.")


def _answer(reason: Reason, reasons: Reasons) -> Iterator[Markup]:
    has_several = reasons.task in ("number", "labels") and len(reasons.predictions.names) > 1
    yield tag("p", reason.path, f": the map is of {reason.label}" * has_several)
    if reason.unfamiliar:
        yield tag("p", tag("b", "Unfamiliar:"), " it is unlike the training images, so do not trust this answer.")
    yield _pair(reason, reasons)
    if reason.support or reason.opposition:
        yield tag("div", _witnesses("For", reason.support), _witnesses("Against", reason.opposition), style=_COLUMN)


def _pair(reason: Reason, reasons: Reasons) -> Markup:
    shades, (height, width, _) = reason.picture / 255, reason.picture.shape
    across = min(266, math.ceil(400 * width / height))
    look = {"lossy": height * width > _LOSSY_ABOVE, "style": f"width: {across}px; min-width: 0; image-rendering: auto"}
    if reasons.task == "anomaly":
        heat = anomaly_picture(shades, reason.heat, reasons.predictions.threshold, f"heat map of {reason.path}", **look)
    else:
        heat = heat_picture(shades, reason.heat, f"heat map of {reason.path}", **look)
    return tag("div", picture(shades, reason.path, **look), heat, style=f"{_PAIR}; max-width: 100%")


def _witnesses(title: str, witnesses: Sequence[Witness]) -> Markup:
    return titled(title, cards(map(_card, witnesses), least_width=110)) if witnesses else Markup()


def _card(witness: Witness) -> Markup:
    small = witness.picture
    shown = "" if small is None else picture(small / 255, witness.path, lossy=small[..., 0].size > _LOSSY_ABOVE)
    path = tag("small", witness.path or "given without a path")
    return figure(tag("div", shown), tag("b", str(witness.label)), f" {witness.weight:+.2f}", path)
