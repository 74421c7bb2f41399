"""Plays one of the stand-in's replays again, and makes sure that it comes out the same."""

import collections

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.server.hosting import Match
from sc2a2c.envs.server.raw_units import ENEMY_ID, PLAYER_ID
from sc2a2c.envs.server.recording import ACTION, DEBUG, REQUESTS, RESTART, STEP, Recording
from sc2a2c.envs.sim.jit import SOURCE_HASH

RULES_CHANGED = "the simulator's rules have changed since this replay was recorded"


def has_older_rules(recording: Recording) -> bool:
    return recording.rules != SOURCE_HASH


class Playback:
    def __init__(self, recording: Recording) -> None:
        self.match, self._events = Match(recording.setup), collections.deque(recording.events)

    @property
    def is_over(self) -> bool:
        return not self._events

    def advance(self, loops: int) -> None:
        """Goes on into later episodes."""
        while loops > 0 and self._events:
            if self._events[0][0] == RESTART:
                self.next_episode()
            loops -= self.advance_within_episode(loops)

    def advance_within_episode(self, loops: int) -> int:
        """Returns the loops that were played, which are fewer where the episode ends."""
        left = loops
        while left > 0 and self._events and self._events[0][0] != RESTART:
            kind, detail = self._events.popleft()
            if kind == STEP:
                self.match.advance(now := min(left, detail))
                if now < detail:
                    self._events.appendleft((STEP, detail - now))
                left -= now
            elif kind == DEBUG:
                self.match.debug(REQUESTS[kind].FromString(detail))
            else:
                player_id = PLAYER_ID if kind == ACTION else ENEMY_ID
                self.match.act(REQUESTS[kind].FromString(detail), player_id)
        return loops - left

    def next_episode(self) -> int:
        """Plays this episode to its end and starts the next. Returns the loops that it played."""
        played = self.advance_within_episode(2**31 - 1)
        if self._events:
            self._events.popleft()
            self.match.restart()
        return played


def episode_lengths(recording: Recording) -> list[int]:
    """In loops."""
    lengths = [0]
    for kind, detail in recording.events:
        if kind == RESTART:
            lengths.append(0)
        elif kind == STEP:
            lengths[-1] += detail
    return lengths


def verify(recording: Recording) -> None:
    """Plays all of it, and raises `GameError` if any episode ends otherwise than it did."""
    playback = Playback(recording)
    while not playback.is_over:
        playback.next_episode()
    match = playback.match
    if recording.outcomes:
        is_same = recording.outcomes == [*match.outcomes, match.outcome()]
    else:  # format 1 has no checksums
        is_same = match.game.loop == episode_lengths(recording)[-1]
    if not is_same or round(match.score) != recording.score:
        cause = RULES_CHANGED
        if not has_older_rules(recording):
            cause = "the replay has been edited, or this processor rounds differently"
        raise GameError(
            f"{cause}, and it no longer plays out as it did. It scored {recording.score} then."
            " Play it with the version of sc2a2c that recorded it, or record it again"
        )
