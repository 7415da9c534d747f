"""From what follows `--data` to a data set."""

from os import PathLike
from pathlib import Path

from archc.data.dataset import Dataset, Description
from archc.data.npz import describe_npz, read_npz

SAMPLE = Path(__file__).with_name("sample.npz")


def load(source: str | PathLike[str], **options: object) -> Dataset:
    return read_npz(SAMPLE if source == "sample" else Path(source), str(source))


def describe(source: str | PathLike[str]) -> Description:
    return describe_npz(SAMPLE if source == "sample" else Path(source))
