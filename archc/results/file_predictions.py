"""What `archc predict` gives."""

from dataclasses import dataclass
from typing import Any

from numpy import ndarray

from archc.data import Unreadable


@dataclass(frozen=True, eq=False)
class FilePredictions:
    """A row for each image, with its most probable classes first."""

    paths: list[str]
    labels: ndarray
    probabilities: ndarray
    skipped: tuple[Unreadable, ...]

    def to_list(self) -> list[dict[str, Any]]:
        """Ready for JSON. With several classes an image, `top` lists them all."""
        records = []
        for path, labels, shares in zip(self.paths, self.labels.tolist(), self.probabilities.tolist(), strict=True):
            top = [{"label": label, "probability": share} for label, share in zip(labels, shares, strict=True)]
            records.append({"path": path, **top[0]} | ({"top": top} if len(top) > 1 else {}))
        return records
