"""Keeps a match that is played in real time in step with the wall clock."""

import time
from collections.abc import Callable

LOOPS_PER_SECOND = 22.4  # the game's Faster speed


class Clock:
    """It runs from its first use, so that a slow start loses nothing of the episode."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._loops = 0

    def keep_up(self, advance: Callable[[int], None], least: int) -> None:
        """Plays the loops that are due, or the `least` if that is more, and waits for their end."""
        now = time.monotonic()
        if self._start is None:
            self._start = now
        due = int((now - self._start) * LOOPS_PER_SECOND) - self._loops
        if (loops := max(due, least)) > 0:
            advance(loops)
            self._loops += loops
            time.sleep(max(0.0, self._start + self._loops / LOOPS_PER_SECOND - time.monotonic()))
