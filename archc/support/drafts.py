"""Files that appear whole or not at all, and leave nothing behind when the process is told to stop."""

import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def drafting(target: Path, approve: Callable[[Path], None] = lambda draft: None) -> Iterator[IO[bytes]]:
    """A file that takes the place of `target` once it is complete, unless `approve` raises."""
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with unwinding_when_stopped():
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            approve(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def unwinding_when_stopped() -> Iterator[None]:
    """A signal that would kill the process first runs the clean-ups inside this block, and then kills it.

    Only for reading and writing: a Python handler would have to wait for a running eigensolver.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second Ctrl-C must not cut the clean-ups short
            raise KeyboardInterrupt

    may_handle = threading.current_thread() is threading.main_thread()
    deadly = [number for number in _STOPS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in deadly:
            signal.signal(number, unwind)
        yield
    finally:
        for number in deadly:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
