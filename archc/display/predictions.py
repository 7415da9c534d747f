"""What `archc predict` prints and writes."""

from itertools import chain

from numpy import ndarray

from archc.display.tasks import WORDS
from archc.display.tasks.words import Columns, truth_values
from archc.results.file_predictions import AboutFiles
from archc.support.tables import csv_text, table
from archc.support.units import spans

_ROWS_AT_ONCE = 1000


def predictions_text(files: AboutFiles) -> str:
    rows = prediction_rows(files)
    return table(rows, left=len(rows[0]))


def prediction_rows(files: AboutFiles) -> list[list[str]]:
    images = zip(files.paths, WORDS[files.task].answers(files), files.flags, strict=True)
    return [[path, *cells, "unfamiliar" if flag else ""] for path, cells, flag in images]


def prediction_header(files: AboutFiles) -> list[str]:
    return ["path", *WORDS[files.task].header(files), "unfamiliar" if files.may_be_unfamiliar else ""]


def predictions_csv(files: AboutFiles) -> str:
    flags = [("unfamiliar", truth_values(files.flags))] if files.may_be_unfamiliar else []
    return columns_csv([("path", files.paths), *WORDS[files.task].columns(files), *flags])


def columns_csv(columns: Columns) -> str:
    names, values = zip(*columns, strict=True)
    blocks = (
        zip(*(own[rows].tolist() if isinstance(own, ndarray) else own[rows] for own in values), strict=True)
        for rows in spans(len(values[0]), _ROWS_AT_ONCE)
    )
    return csv_text(chain([names], chain.from_iterable(blocks)))
