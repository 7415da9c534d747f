"""Which labels mean a good part. Only those are fitted on, in the anomaly task."""

import re
from collections.abc import Collection

from archc.data.naming import some, words_of
from archc.data.tasks import DEFECT, GOOD
from archc.errors import DataError

_FAULT = "(?:defect(?:s|ive)?|anomal(?:y|ies|ous)|fault[sy]?|damaged?|flaw(?:s|ed)?)"
_GOOD = re.compile(
    rf"(?:good|ok|okay|normal|nominal|pass|passed|healthy|intact|accept|accepted|free|undamaged|flawless"
    rf"|(?:no|non|not|without) ?{_FAULT}|{_FAULT} ?free)"
)
_BAD = re.compile(rf"{_FAULT}|bad|ng|nok|no|not|non|def|abnormal|fail|failed|reject|rejected|broken")
_NO, _YES = {"0", "0.0", "false", "no"}, {"1", "1.0", "true", "yes"}


def means_good(name: str) -> bool:
    """As Good, ok_front, MT_Free and no-defect do, and not_ok does not."""
    text = " ".join(words_of(name))
    rest, count = re.subn(rf"\b{_GOOD.pattern}\b", "", text)
    return count > 0 and not any(map(_BAD.fullmatch, rest.split()))


def means_defect(name: str) -> bool:
    return not means_good(name) and any(map(_BAD.fullmatch, words_of(name)))


def good_or_defect(labels: Collection[str], training: Collection[str], heading: str = "") -> dict[str, str]:
    """Each of the distinct `labels` as `GOOD`, or as the name of a defect. `training` are those that a fit would get.

    Of two truth values, true is a defect, unless the column's `heading` says good. Beside -1, 1 is good.
    """
    lowered = {label.lower() for label in labels}
    if lowered & {"-1", "-1.0"} and lowered <= {"-1", "-1.0", *_YES}:
        return {label: GOOD if label.lower() in _YES else DEFECT for label in labels}
    if lowered <= _NO | _YES and (len(lowered) > 1 or not training or means_good(heading) or means_defect(heading)):
        good = _YES if means_good(heading) else _NO
        return {label: GOOD if label.lower() in good else DEFECT for label in labels}
    goods = [label for label in labels if means_good(label)] or [label for label in labels if label in ("0", "0.0")]
    if not goods and len(training) == 1 and not any(map(means_defect, training)):
        goods = list(training)
    if not goods and not all(map(means_defect, training)):
        raise DataError(
            f"cannot tell which of the labels ({some(sorted(labels))}) means a good part; call it good, ok or normal"
        )
    return {label: GOOD if label in goods else label for label in labels}
