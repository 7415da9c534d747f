"""What the names of folders, files and columns say."""

import re
from functools import lru_cache

from archc.data.dataset import SPLIT_BY_WORD
from archc.data.files.listing import normal_label
from archc.data.naming import words_of

UNLABELED = "unlabeled"
_SPLITS = SPLIT_BY_WORD | {
    **dict.fromkeys(("trainval", "trn"), "train"),
    **dict.fromkeys(("dev", "validate", "validating"), "validation"),
    **dict.fromkeys(("eval", "evaluation", "holdout", "tests", "tst"), "test"),
    **dict.fromkeys(("unlabeled", "unlabelled", "pred", "predict", "prediction", "inference"), UNLABELED),
}
_CONTAINERS = "images?|imgs?|photos|pictures|pics|data|datasets?|files|masks|jpe?gs?|pngs?|jpegimages"
_FILLERS = f"{_CONTAINERS}|sets?|split|labels?|list|dir|folder|final|v"
_SPLIT_WORD = re.compile(f"({'|'.join(_SPLITS)})(?:{_FILLERS})?")


@lru_cache(4096)
def split_of(name: str) -> str | None:
    """The split that a name such as Training, seg_train, test_set or val2017 speaks of, if it speaks of just one."""
    parts = {_SPLITS[match[1]] for word in words_of(name) if (match := _SPLIT_WORD.fullmatch(word))}
    if parts == {"train", "validation"}:
        return "train"
    return parts.pop() if len(parts) == 1 else None


def split_along(path: str) -> str | None:
    """That of the first folder in a file's path that is named after one."""
    return _split_among(path.replace("\\", "/").rpartition("/")[0])


@lru_cache(4096)
def _split_among(folders: str) -> str | None:
    return next((split_of(name) for name in folders.split("/") if is_plain_split(name)), None)


def is_plain_split(name: str) -> bool:
    return split_of(name) is not None and vagueness(name) < 2


def vagueness(name: str) -> int:
    """Of a split's name: 0 for train itself, 1 for train2 or train_set, and 2 for what may be a class: bullet_train."""
    if name.lower() in SPLIT_BY_WORD:
        return 0
    return 1 if all(_SPLIT_WORD.fullmatch(word) or re.fullmatch(_FILLERS, word) for word in words_of(name)) else 2


def is_container(name: str) -> bool:
    """Whether it is what people call a folder of pictures, and never a class."""
    return any(re.fullmatch(_CONTAINERS, word) for word in words_of(name))


def folded(name: str) -> str:
    """The same for both of Unicode's forms and both letter cases, as on macOS, and for any kind of space."""
    return (name if name.isascii() else normal_label(name)).lower()
