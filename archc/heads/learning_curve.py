"""How the score grows with the number of training images."""

from typing import NamedTuple


class CurvePoint(NamedTuple):
    images: int
    accuracy: float
    balanced_accuracy: float
