"""The results of fits and sweeps, as text, CSV and a plot."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from archc.display.scores import model_rows, parts_text, score_rows
from archc.display.shrinkage import shrinkage_text
from archc.display.tasks import WORDS
from archc.display.tasks.words import Row
from archc.errors import SettingsError
from archc.results.evaluations import EVALUATIONS
from archc.results.result import Result
from archc.results.scored import NOTABLE
from archc.support.extras import require
from archc.support.tables import csv_text, table
from archc.support.units import counted, format_seconds

_CSV_COLUMNS_OF_CLASSES = (
    "architecture", "validation_accuracy", "validation_accuracy_spread", "accuracy", "accuracy_spread",
    "tflop", "seconds", "runs", "error", "balanced_accuracy", "validation_balanced_accuracy",
    "accuracy_without_repeats", "baseline_accuracy", "accuracy_low", "accuracy_high", "auc", "average_precision",
)  # fmt: skip
_MOST_LABELS = 15


def result_text(result: Result) -> str:
    parts = parts_text(result.evaluation) if result.evaluation else ""
    if result.shrinkage:
        whose = "" if result.shrinkage.scored_on == "test" else "\nthe scores above are the full model's"
        parts += f"\n\n{shrinkage_text(result.shrinkage)}{whose}"
    return f"{result.architecture}\n{table(result_rows(result), left=2)}{parts}"


def result_rows(result: Result) -> list[Row]:
    words, stages = WORDS[result.task], ", ".join(f"{name} {seconds:.1f}" for name, seconds in result.stages.items())
    return [
        *(score_rows(result.evaluation) if result.evaluation else _mean_score_rows(result)),
        *(words.decision_rows(result.model, result.evaluation) if result.model else []),
        *words.validation_rows(result),
        *_repeat_shot_rows(result),
        *(model_rows(result.model) if result.model else []),
        ("time", f"{format_seconds(result.seconds or 0)} ({stages})"),
    ]


def _mean_score_rows(result: Result) -> list[Row]:
    words = WORDS[result.task]
    if result.figure(result.measure) is None:
        return [(words.measure.title, f"unknown: {words.unmeasured}")]
    rows = [(f"test {words.measure.title}", f"{words.measure.of(result)} over {counted(result.runs, 'run')}")]
    if result.repeats_of_training_images:
        rows.insert(0 if _misleads(result) else 1, ("without repeats", _without_repeats(result)))
    return [*rows, *words.mean_rows(result)]


def _repeat_shot_rows(result: Result) -> list[Row]:
    if not result.repeat_shots or not result.repeat_shots["images"]:
        return []
    shots = f"{result.repeat_shots['images']:,} images are shots of {counted(result.repeat_shots['groups'], 'picture')}"
    return [("repeat shots", f"{shots}; each picture's stay on one side of every split")]


def _without_repeats(result: Result) -> str:
    return WORDS[result.task].measure.shown(result.figure(f"{result.measure}_without_repeats"), None)


def _misleads(result: Result) -> bool:
    new, whole = (result.figure(name) or 0 for name in (f"{result.measure}_without_repeats", result.measure))
    return abs(new - whole) > NOTABLE * (result.figure("baseline_mae") or 1)


def ranking_text(results: Sequence[Result]) -> str:
    rows, refused, notes = ranking_parts(results)
    return "\n".join([table(rows), *refused, "", table(notes, left=2)] if rows else refused)


def ranking_parts(results: Sequence[Result]) -> tuple[list[tuple[str, ...]], list[str], list[Row]]:
    """The table, a line for each candidate that was refused, and notes."""
    fitted = [result for result in results if not result.error]
    refused = [f"not fitted: {result.architecture}: {result.error}" for result in results if result.error]
    if not fitted:
        return [], refused, []
    first, words = fitted[0], WORDS[fitted[0].task]
    (validation, note), measure = words.ranked_by(first), words.measure
    intervals = [measure.ends(result.figure(f"{measure.key}_interval")) for result in fitted]
    columns = [
        ("architecture", [result.architecture for result in fitted]),
        ("validation", list(map(validation.of, fitted))),
        ("test", list(map(measure.of, fitted))),
        ("95% interval", intervals),
        *((figure.title, list(map(figure.of, fitted))) for figure in words.beside),
        ("TFLOP", [f"{result.tflop:.3g}" for result in fitted]),
        ("time", [format_seconds(result.seconds or 0) for result in fitted]),
    ]
    notes = [("validation", note), *_repeat_shot_rows(first)]
    if first.repeats_of_training_images:
        columns.insert(2 if any(map(_misleads, fitted)) else 5, ("without repeats", [*map(_without_repeats, fitted)]))
        notes.append(("repeats", f"{first.repeats_of_training_images:,} test images repeat a training image"))
    if first.task != "classes":
        repeated = first.task == "anomaly" and first.merit is not None  # its one score is the validation's
        columns = [
            (title, cells) for title, cells in columns if set(cells) != {"–"} and not (repeated and title == "test")
        ]
        notes.insert(1, ("test", measure.title if "test" in dict(columns) else "there is no test split to score on"))
    if first.figure(measure.key) is not None:
        notes += words.baseline_rows(first)
    return list(zip(*((title, *cells) for title, cells in columns), strict=True)), refused, notes


def ranking_csv(results: Sequence[Result]) -> str:
    measure, columns = results[0].measure, _csv_columns(results[0].task)

    def cells(result: Result) -> list[object]:
        low, high = result.figure(f"{measure}_interval") or (None, None)
        ends = {f"{measure}_low": low, f"{measure}_high": high}
        return [ends.get(column, result.figure(column)) for column in columns]

    return csv_text([columns, *map(cells, results)])


def _csv_columns(task: str) -> Sequence[str]:
    if task == "classes":
        return _CSV_COLUMNS_OF_CLASSES
    measure, *others = EVALUATIONS[task].overall
    scores = "validation_score", "validation_score_spread", measure, f"{measure}_spread"
    more = (f"{measure}_{name}" for name in ("without_repeats", "low", "high"))
    return "architecture", *scores, "tflop", "seconds", "runs", "error", *others, *more


def check_plot(path: Path) -> None:
    formats = _figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise SettingsError(f"cannot tell a plot's format from the name {path}; end it in .png, .svg or .pdf")


def ranking_plot(results: Sequence[Result], path: Path) -> bytes:
    """Scores against arithmetic, in the format that the path names. The best are numbered by rank."""
    fitted = [result for result in results if not result.error]
    figure, words = _figure(), WORDS[fitted[0].task]
    axes = figure.subplots()
    costs, validation = [result.tflop or 0 for result in fitted], words.validation
    test = next(each for each in (words.measure, *words.beside) if each.title == validation.title)
    factor, unit = (100, " (%)") if test.is_a_share else (1, "")
    for name, key, marker in (("validation", validation.key, "o"), ("test", test.key, "x")):
        scores = [math.nan if (score := result.figure(key)) is None else factor * score for result in fitted]
        (line,) = axes.plot(costs, scores, marker, label=name)
        style = {"xytext": (5, -3), "textcoords": "offset points", "fontsize": 8, "color": line.get_color()}
        for rank, place in enumerate(zip(costs[:_MOST_LABELS], scores, strict=False), 1):
            axes.annotate(str(rank), place, **style)
    for rank, result in enumerate(fitted[:_MOST_LABELS], 1):
        axes.plot([], [], " ", label=f"{rank}  {result.architecture}")
    scale = "log" if max(costs) > 10 * min(costs) else "linear"  # less than a decade would have hardly a tick
    axes.set(xscale=scale, xlabel="arithmetic to fit alone (TFLOP)", ylabel=test.title + unit)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    return picture.getvalue()


def _figure() -> Any:
    return require("matplotlib.figure", extra="plot", purpose="A plot").Figure((10, 5), layout="constrained")
