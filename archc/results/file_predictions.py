"""What `archc predict` gives."""

from dataclasses import dataclass
from typing import Any

from numpy import ndarray

from archc.data import Unreadable
from archc.support.units import counted
from archc.support.views import Viewed


@dataclass(frozen=True, eq=False, repr=False)
class FilePredictions(Viewed):
    """A row for each image, with its label first, and then the other classes by their probability."""

    paths: list[str]
    labels: ndarray
    probabilities: ndarray
    skipped: tuple[Unreadable, ...]
    unfamiliar: ndarray | None = None  # true for images unlike those of the fit; None if the model cannot tell

    @property
    def flags(self) -> list[bool | None]:
        return [None] * len(self.paths) if self.unfamiliar is None else self.unfamiliar.tolist()

    def to_list(self) -> list[dict[str, Any]]:
        """Ready for JSON. With several classes an image, `top` lists them all."""
        records = []
        images = zip(self.paths, self.labels.tolist(), self.probabilities.tolist(), self.flags, strict=True)
        for path, labels, shares, flag in images:
            top = [{"label": label, "probability": share} for label, share in zip(labels, shares, strict=True)]
            records.append({"path": path, **top[0], "unfamiliar": flag} | ({"top": top} if len(top) > 1 else {}))
        return records

    def __repr__(self) -> str:
        return f"<archc predictions for {counted(len(self.paths), 'file')}>"
