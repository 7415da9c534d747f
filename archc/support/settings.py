"""The options of a fit."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from archc.errors import SettingsError
from archc.support import machine
from archc.support.units import parse_bytes

MOST_THREADS = 1024
_SHARE_OF_FREE = 0.7
_PROGRAM_BYTES = 250_000_000  # Python with NumPy, SciPy and Numba loaded, and what their allocators hold back
_GROWTH_BYTES = 100_000_000  # what a process that is already larger may still add to that


class Resources(NamedTuple):
    threads: int
    memory: int  # for the whole process
    occupied: int  # of that, by the interpreter, its libraries and whatever else is there besides the images
    disk: int


@dataclass(frozen=True)
class Settings:
    """`seed` and `optimize` shape the model. The others change only how it is reached, and its rounding at most."""

    seed: int = 0
    threads: int | None = None  # all usable cores
    memory: float | str | None = None  # bytes, or like "2GB", for the whole process; a share of what is free
    optimize: bool = True
    cache: bool = True  # whether finished layers are checkpointed and reused

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**63:
            raise SettingsError(f"the seed must be a whole number from 0 to 2⁶³ − 1, not {self.seed!r}")
        if self.threads is not None and not (isinstance(self.threads, Integral) and 1 <= self.threads <= MOST_THREADS):
            raise SettingsError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {self.threads!r}")
        if self.memory is not None:
            parse_bytes(self.memory)

    @property
    def cores(self) -> int:
        return self.threads or machine.usable_cores()

    def resources(self, image_bytes: int, processes: int = 1) -> Resources:
        """What a fit may use, now, in one of so many processes on this machine, which holds so many bytes of images."""
        resident, share = machine.resident_bytes(), _SHARE_OF_FREE / processes
        memory = resident + int(share * machine.free_bytes()) if self.memory is None else parse_bytes(self.memory)
        occupied = max(_PROGRAM_BYTES, resident - image_bytes + _GROWTH_BYTES)
        disk = int(share * machine.free_disk_bytes())
        return Resources(self.cores, memory, occupied, disk)


def parse_seconds(time: str | float) -> float:
    """`90`, `20s`, `2m`, `1.5 h`."""
    match = re.fullmatch(
        r"\s*(\d{1,9}(?:\.\d*)?|\.\d+)\s*(s|sec|secs|seconds?|m|min|mins|minutes?|h|hours?)?\s*",
        str(time),
        re.IGNORECASE,
    )
    if not match or not float(match[1]):
        raise SettingsError(f"{time!r} is not a time; write it like 20s, 2m or 1.5h")
    return float(match[1]) * {"s": 1, "m": 60, "h": 3600}[(match[2] or "s")[0].lower()]
