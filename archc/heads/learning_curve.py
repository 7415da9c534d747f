"""How the score grows with the number of training images."""

from typing import NamedTuple


class CurvePoint(NamedTuple):
    images: int
    accuracy: float
    balanced_accuracy: float


class ScorePoint(NamedTuple):
    """Of numbers or labels."""

    images: int
    score: float  # R², or the mean average precision
