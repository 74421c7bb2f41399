"""Tells where a process's time goes."""

import time

ACTIVITIES = ("environments", "features", "acting", "learning", "waiting", "reporting")


class Stopwatch:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.seconds = dict.fromkeys(ACTIVITIES, 0.0)
        self._last = time.perf_counter()

    def lap(self, activity: str) -> None:
        """Counts the time since the last lap toward this activity."""
        before, self._last = self._last, time.perf_counter()
        self.seconds[activity] += self._last - before

    def set_aside(self, activity: str, seconds: float) -> None:
        """Counts a part of the present lap toward another activity."""
        self._last += seconds
        self.seconds[activity] += seconds

    def take_shares(self) -> dict[str, float]:
        """Each activity's share of the time since the last call."""
        total = max(sum(self.seconds.values()), 1e-9)
        shares = {activity: seconds / total for activity, seconds in self.seconds.items()}
        self.seconds.update(dict.fromkeys(self.seconds, 0.0))
        return shares
