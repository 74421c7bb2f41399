"""Shows how training goes: a live bar on a terminal, plain lines elsewhere."""

import contextlib
import datetime
import sys
import time
from typing import NamedTuple, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_SECONDS_BETWEEN_LINES = 5.0


def notify(message: str) -> None:
    """A notice for the user, kept out of standard output."""
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)


class Status(NamedTuple):
    steps: int
    fraction: float | None  # None for a run without a limit
    rate: float
    score: float | None
    seconds_left: float | None

    def __str__(self) -> str:
        score = "-" if self.score is None else f"{self.score:.1f}"
        parts = [f"{self.steps:,} steps", f"{self.rate:,.0f} steps/s", f"score {score}"]
        if self.fraction is not None and self.seconds_left is not None:
            left = datetime.timedelta(seconds=round(self.seconds_left))
            parts = [f"{self.fraction:4.0%}", *parts, f"{left} left"]
        return "  ".join(parts)


class ProgressDisplay:
    def __init__(self) -> None:
        self._live = sys.stdout.isatty() and Console().is_interactive
        self._bar = Progress(
            BarColumn(bar_width=None), TextColumn("{task.description}"), refresh_per_second=4
        )
        self._task = self._bar.add_task("", total=None)
        self._next_line = 0.0

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._bar.stop()

    def show(self, status: Status, is_last: bool) -> None:
        if self._live:
            total = None if status.fraction is None else 1.0
            self._bar.update(
                self._task, description=str(status), completed=status.fraction, total=total
            )
        elif is_last or time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            with contextlib.suppress(OSError):  # a closed pipe is no reason to lose a run
                print(status, flush=True)
