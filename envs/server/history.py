"""The latest episodes of a match, which may run for days: what its replay will hold."""

import collections
import copy
import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np

from sc2a2c.envs.server.recording import STEP, Event


class Cost(NamedTuple):
    """What decides the memory that episodes take, and the time to play them again."""

    request_bytes: int
    loops: int
    unit_loops: int  # each loop counts once for each unit


# The oldest episode is dropped once the finished ones after it pass any of these.
KEPT = Cost(request_bytes=2**22, loops=2**19, unit_loops=2**23)
# An episode is recorded until it passes any of these. On SMAC's maps, it need never end.
LONGEST = Cost(request_bytes=2**23, loops=2**20, unit_loops=2**25)
_EVENT_BYTES, _EPISODE_BYTES = 12, 512  # beside the requests


@dataclasses.dataclass
class Episode:
    carried: dict[str, int]  # the state that it began from
    events: list[Event] = dataclasses.field(default_factory=list)
    request_bytes: int = _EPISODE_BYTES
    loops: int = 0
    unit_loops: int = 0
    score: float | None = None  # after its latest step
    outcome: int | None = None  # its checksum, once nothing more is recorded
    observed: bytes | None = None  # kept from the first save after that, for later ones

    @property
    def cost(self) -> tuple[int, int, int]:
        return self.request_bytes, self.loops, self.unit_loops

    @property
    def is_too_long(self) -> bool:
        size, loops, unit_loops = LONGEST
        return self.request_bytes > size or self.loops > loops or self.unit_loops > unit_loops

    def note(self, kind: str, detail: Any, units: int, score: float) -> None:
        if kind == STEP:
            self.loops += detail
            self.unit_loops += detail * units
            self.score = score
            if self.events and self.events[-1][0] == STEP:
                self.events[-1] = STEP, self.events[-1][1] + detail
                return
        self.events.append((kind, detail))
        self.request_bytes += _EVENT_BYTES + (0 if kind == STEP else len(detail))


class History:
    def __init__(self) -> None:
        self.finished, self.current = collections.deque[Episode](), Episode({})
        self._cost = np.zeros(len(KEPT), np.int64)  # of the finished ones

    def begin_episode(self, outcome: int, carried: dict[str, int]) -> None:
        """`outcome` is that of the episode which ends."""
        ended, self.current = self.current, Episode(carried)
        if ended.outcome is not None:  # it was cut short, so its requests do not lead to the next
            self.finished.clear()
            self._cost = np.zeros_like(self._cost)
            return
        ended.outcome = outcome
        self.finished.append(ended)
        self._cost = self._cost + ended.cost
        while ((rest := self._cost - self.finished[0].cost) > KEPT).any():
            self._cost = rest
            self.finished.popleft()

    def copy(self) -> Self:
        """It shares the finished episodes, which no longer change."""
        other = copy.copy(self)
        other.finished = self.finished.copy()
        other.current = dataclasses.replace(self.current, events=self.current.events.copy())
        return other
