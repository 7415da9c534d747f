"""What `archc predict --why` gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy import ndarray

from archc.data import Unreadable
from archc.support.views import Viewed


class Witness(NamedTuple):
    """A training image, and what it added to the answer's log-odds."""

    path: str  # relative to the training data; empty if it came as an array
    label: Any
    weight: float
    picture: ndarray | None = None  # a small copy, if its file was found unchanged


@dataclass(frozen=True, eq=False)
class Reason:
    path: str
    label: Any
    probability: float | None  # None for numbers and anomalies
    unfamiliar: bool | None
    picture: ndarray = field(repr=False)  # a small copy of what the model saw: H×W×C from 0 to 255
    heat: ndarray = field(repr=False)  # over that whole picture. Above 0 speaks for the label
    support: tuple[Witness, ...] = field(default=(), repr=False)  # weightiest first
    opposition: tuple[Witness, ...] = field(default=(), repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Reasons(Viewed):
    """A `Reason` for each image. `remark` says why there are no training images, if there are none."""

    images: tuple[Reason, ...]
    remark: str = ""
    skipped: tuple[Unreadable, ...] = ()
    predictions: Any = None  # as `Model.predictions` gives them

    @property
    def task(self) -> str:
        return "classes" if self.predictions is None else self.predictions.task

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, row: int) -> Reason:
        return self.images[row]

    def __repr__(self) -> str:
        return f"<archc reasons for {len(self):,} predictions>"
