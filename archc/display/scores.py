"""An evaluation, in words and tables."""

from os import PathLike
from pathlib import Path
from typing import Any

from archc.display.predictions import columns_csv
from archc.display.tasks import WORDS
from archc.display.tasks.words import Row
from archc.errors import SettingsError
from archc.model.model import Model
from archc.results.result import Result
from archc.results.scored import Scored
from archc.support.arguments import public
from archc.support.output_files import write_whole
from archc.support.tables import table

_NAMES = {"all": "", "cross-validation": "cross-validated "}


def evaluation_text(evaluation: Scored[Any], model: Model) -> str:
    rows = [*score_rows(evaluation), *WORDS[model.task].decision_rows(model, evaluation), *model_rows(model)]
    return table(rows, left=2) + parts_text(evaluation)


def score_rows(evaluation: Scored[Any]) -> list[Row]:
    words, repeats, lead = WORDS[evaluation.task], evaluation.repeats, evaluation.leading
    name = _NAMES.get(evaluation.scored_on, f"{evaluation.scored_on} ") + words.measure.title
    rows = [(name, _score(evaluation))]
    if repeats is not None and repeats.all():
        remark = f"all {len(repeats):,} images are from the fit, so this says nothing about new ones"
        rows.insert(0, ("repeats", remark))
    elif repeats is not None and repeats.any():
        if lead is not evaluation:
            rows = [(f"{name} without repeats", _score(lead)), ("with repeats", rows[0][1])]
        elif evaluation.score is not None and evaluation.without_repeats:
            rows.append(("without repeats", _score(evaluation.without_repeats)))
        remark = f"{repeats.sum():,} of the {len(repeats):,} images are from the fit, or repeat one that is"
        rows.append(("repeats", remark))
    rows += words.score_rows(lead)
    if count := lead.unfamiliar_images:
        rows.append(("unfamiliar", f"{count:,} of the {len(lead.split):,} images are unlike those of the fit"))
    return rows


def model_rows(model: Model) -> list[Row]:
    sizes = " and ".join(dict.fromkeys(f"{shape.height}×{shape.width}" for shape in model.sizes_seen))
    images = f"{model.input_shape}, which the filters see at {sizes}" if sizes else str(model.input_shape)
    return [("images", images), *WORDS[model.task].model_rows(model)]


def parts_text(evaluation: Scored[Any]) -> str:
    """To follow other lines, unless there is nothing to tell apart."""
    rows, remark = WORDS[evaluation.task].parts(evaluation)
    return f"\n\n{table(rows)}\n{remark}".rstrip() if rows else ""


def _score(evaluation: Scored[Any]) -> str:
    words, interval = WORDS[evaluation.task], evaluation.interval
    if evaluation.score is None:
        return f"not measured: {words.why_unmeasured(evaluation)}"
    ends = f"95% interval {words.measure.ends(interval)}, " if interval else ""
    return f"{words.measure.shown(evaluation.score, None)} ({ends}on {len(evaluation.split):,} images)"


@public()
def write_scores(path: str | PathLike[str], scored: Result | Scored[Any]) -> None:
    """What `--scores` writes, as CSV: what is true of each image, and all that the model says of it.

    Of a result, those are the training images, each as a fit without it saw it.
    """
    evaluation = scored.out_of_fold if isinstance(scored, Result) else scored
    if evaluation is None:
        raise SettingsError(
            "there are no out-of-fold scores: they need one fit with out_of_fold, and enough images to leave some out"
        )
    columns = [("path", evaluation.paths), *WORDS[evaluation.task].scored_columns(evaluation)]
    write_whole(Path(path), columns_csv(columns))
