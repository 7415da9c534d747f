"""Whether whole numbers are the ids of classes, or quantities such as ages."""

import re
from collections.abc import Mapping
from enum import Enum

from archc.data.naming import words_of

AS_CLASSES = "the numbers are read as classes; --task number would read them as quantities"

_CLASS_WORD = re.compile(r"(?:class|classes|classid|category|species|breed|diagnosis|dx|type|kind|code|id|ids|idx)")
_QUANTITY_WORD = re.compile(
    r"(?:age|count|year|month|day|price|cost|weight|mass|height|width|length|depth|size|area|volume|angle|score|rating"
    r"|amount|distance|speed|temperature|percent|value|boneage|pawpularity|bmi|kg|mm|cm)s?"
)
_FEW, _MANY = 12, 20  # distinct values


class Doubt(Enum):
    NONE, SLIGHT, STRONG = range(3)


def names_classes(heading: str) -> bool:
    return any(map(_CLASS_WORD.fullmatch, words_of(heading)))


def doubt_about(counts: Mapping[float, int], heading: str = "") -> Doubt:
    """That they are classes, from how often each occurs. Ids start at 0 or 1 and have few gaps, or are evenly used."""
    if names_classes(heading):
        return Doubt.NONE
    if any(map(_QUANTITY_WORD.fullmatch, words_of(heading))):
        return Doubt.STRONG if len(counts) > _FEW else Doubt.SLIGHT
    if len(counts) <= _MANY:
        return Doubt.NONE
    filled, rarest = len(counts) / (max(counts) - min(counts) + 1), min(counts.values())
    is_even = rarest > 1 and max(counts.values()) <= 3 * rarest
    if min(counts) in (0, 1) and filled >= 0.9:
        return Doubt.NONE if is_even else Doubt.SLIGHT
    single = sum(count == 1 for count in counts.values()) / len(counts)
    return Doubt.STRONG if not is_even and (filled >= 0.5 or single >= 0.5) else Doubt.SLIGHT
