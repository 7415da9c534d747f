"""Amounts as people write and read them."""

import re

from archc.errors import SettingsError

_PREFIXES = " kMGTPE"


def parse_bytes(amount: float | str) -> int:
    """`2GB`, `1.5 GiB`, `800m` or a number of bytes."""
    match = re.fullmatch(r"\s*(\d{1,20}(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", str(amount), re.IGNORECASE)
    if not match:
        raise SettingsError(f"{amount!r} is not an amount of memory; write it like 2GB, 1.5GiB or 800MB")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** _PREFIXES.lower().index((prefix or " ").lower()))


def format_count(count: float, unit: str = "") -> str:
    power = 0
    while abs(count) >= 999.5 and power < len(_PREFIXES) - 1:
        count, power = count / 1000, power + 1
    return f"{count:.3g} {_PREFIXES[power].strip()}{unit}".rstrip()


def format_bytes(count: float) -> str:
    return format_count(count, "B")


def format_seconds(seconds: float) -> str:
    if abs(seconds) < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def spans(count: int, length: int) -> list[slice]:
    """Slices that cover `count` items in order. The last may be shorter."""
    return [slice(start, min(start + length, count)) for start in range(0, count, length)]
