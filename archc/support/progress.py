"""Tells the user what is running and how long the rest should take."""

import sys
import time

from tqdm import tqdm

from archc.support.units import format_seconds

_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Counts in predicted seconds, and corrects them by the pace so far. This one shows nothing."""

    def __init__(self) -> None:
        self.expect(0)

    def expect(self, seconds: float) -> None:
        """Start over, with so much work ahead."""
        self._total, self._before, self._stage, self._done = seconds, 0.0, 0.0, 0.0
        self._label, self._start = "", time.perf_counter()

    def begin(self, label: str, seconds: float) -> None:
        self._label, self._before, self._stage = label, self._before + self._stage, seconds
        self._done = self._before
        self._show(new_stage=True)

    def update(self, share: float) -> None:
        """Of the present stage."""
        self._done = max(self._done, self._before + share * self._stage)
        self._show(new_stage=False)

    def note(self, message: str) -> None:
        """Something that the user should know of."""

    def close(self) -> None:
        pass

    def _show(self, new_stage: bool) -> None:
        pass

    @property
    def _share(self) -> float:
        return min(self._done / self._total, 1) if self._total else 0

    @property
    def _time_left(self) -> str:
        trust = 5 + self._total / 10  # seconds' worth of belief in the prediction
        pace = (time.perf_counter() - self._start + trust) / (self._done + trust)
        return f"about {format_seconds(max(self._total - self._done, 0) * pace)} left"


class Lines(Progress):
    """For logs."""

    _last_line = 0.0

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def _show(self, new_stage: bool) -> None:
        if new_stage or time.perf_counter() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.perf_counter()
            self.note(f"{self._share:4.0%}  {self._label}, {self._time_left}")


class Bar(Progress):
    """For terminals."""

    _bar: tqdm | None = None

    def note(self, message: str) -> None:
        tqdm.write(message, sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _show(self, new_stage: bool) -> None:
        if self._bar is None:
            self._bar = tqdm(total=1, miniters=0, leave=False, bar_format="{percentage:3.0f}% {bar:24} {desc}")
        self._bar.set_description_str(f"{self._label}, {self._time_left}", refresh=new_stage)
        self._bar.update(self._share - self._bar.n)


def progress_for(shown: bool) -> Progress:
    """On stderr, if at all."""
    return Progress() if not shown else Bar() if sys.stderr.isatty() else Lines()
