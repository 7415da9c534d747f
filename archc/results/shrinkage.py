"""What `archc shrink` gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from archc.model.model import Model


class Measures(NamedTuple):
    """Of one model. The scores and the time need data."""

    bytes: int
    centres: int  # 0 for a linear classifier, and so are the axes
    axes: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    recalls: dict[str, float] | None = None  # of the classes that have a threshold
    seconds_per_image: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Shrinkage:
    model: Model
    before: Measures
    after: Measures
    agreement: float  # the share of images that both give the same class
    scored_on: str  # a split of the data, or "training" for images that the small classifier was solved without
    scored_images: int
    seconds: float

    def __repr__(self) -> str:
        return f"<archc shrinkage: {self.before.bytes:,} to {self.after.bytes:,} bytes, {self.agreement:.1%} agree>"

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        facts = {name: value for name, value in vars(self).items() if name != "model"}
        return facts | {"before": self.before._asdict(), "after": self.after._asdict()}
