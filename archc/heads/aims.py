"""What the user asks of a classifier's decisions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray

from archc.errors import SettingsError

ClassWeight = str | Mapping[Any, float] | None

_MOST_EVEN_RATIO = 3  # of the commonest class to the rarest
_MOST_NAMED = 20


@dataclass(frozen=True)
class Aims:
    """Classes are named as text."""

    class_weight: str = "auto"
    factors: Mapping[str, float] = field(default_factory=dict)  # on the classes' odds
    recall: Mapping[str, float] = field(default_factory=dict)
    false_alarm_rate: float | None = None  # of the anomaly task; None for the usual one

    def __post_init__(self) -> None:
        if self.class_weight not in ("auto", "balanced", "none"):
            raise SettingsError(f"class_weight must be auto, balanced or none, not {self.class_weight!r}")
        for label, factor in self.factors.items():
            if not isinstance(factor, Real) or not 0 <= float(factor) < math.inf:
                raise SettingsError(f"the weight of {label} must be a finite number from 0, not {factor!r}")
        for label, share in self.recall.items():
            if not isinstance(share, Real) or not 0 < float(share) <= 1:
                raise SettingsError(f"the recall of {label} must be above 0 and at most 1, such as 0.95, not {share!r}")
        if (rate := self.false_alarm_rate) is not None and not (isinstance(rate, Real) and 0 < float(rate) < 1):
            raise SettingsError(f"the false-alarm rate must be above 0 and below 1, such as 0.05, not {rate!r}")

    @classmethod
    def for_task(
        cls, task: str, class_weight: ClassWeight, recall: Any, false_alarm_rate: float | None, labels: ndarray
    ) -> "Aims":
        """Refuses what the task has no use for."""
        if false_alarm_rate is not None and task != "anomaly":
            raise SettingsError(f"a false-alarm rate is for the anomaly task, but the task here is {task}")
        if task == "classes":
            return cls.of(class_weight, recall, labels)
        if recall or class_weight not in ("auto", "none", None):
            raise SettingsError(
                f"{'a recall' if recall else 'a class weight'} is for classes, but the task here is {task}"
            )
        return cls("none", false_alarm_rate=false_alarm_rate)

    @classmethod
    def of(cls, class_weight: ClassWeight, recall: Any, labels: ndarray) -> "Aims":
        """Checked against the labels of a fit."""
        names = np.unique(labels).astype(str).tolist()
        if not isinstance(recall, Mapping | None):
            raise SettingsError(f"recall must map classes to shares, as {{{names[0]!r}: 0.95}} does, not {recall!r}")

        def by_name(given: Mapping[Any, float], what: str) -> dict[str, float]:
            if unknown := [str(label) for label in given if str(label) not in names]:
                known = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
                raise SettingsError(f"a {what} is given for {unknown[0]!r}, which is none of the classes: {known}")
            return {str(label): given[label] for label in sorted(given, key=str)}

        factors = by_name(class_weight, "weight") if isinstance(class_weight, Mapping) else {}
        rule = "none" if class_weight is None or isinstance(class_weight, Mapping) else class_weight
        aims = cls(rule, factors, by_name(recall or {}, "recall"))
        if not any(factors.get(name, 1) for name in names):
            raise SettingsError("not all classes may have a weight of zero")
        return aims

    def balances(self, labels: ndarray) -> bool:
        """Whether a fit on these labels treats all classes as equally frequent."""
        sizes = np.unique(labels, return_counts=True)[1]
        lopsided = sizes.max() > _MOST_EVEN_RATIO * sizes.min()
        return bool(self.class_weight == "balanced" or (self.class_weight == "auto" and lopsided))

    def factors_of(self, classes: ndarray) -> ndarray:
        return np.array([self.factors.get(name, 1) for name in classes.astype(str).tolist()], float)

    def recalls_of(self, classes: ndarray) -> dict[int, float]:
        """By the numbers of those classes that have one."""
        names = classes.astype(str).tolist()
        return {label: float(self.recall[name]) for label, name in enumerate(names) if name in self.recall}

    def to_dict(self) -> dict[str, Any]:
        factors, recall = ({name: float(x) for name, x in own.items()} for own in (self.factors, self.recall))
        return {"class_weight": self.class_weight, "factors": factors, "recall": recall}
