"""Plays one of the stand-in's replays again, and makes sure that it comes out the same."""

import collections

import numpy as np

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.decoding import by_tag
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.server.hosting import HostedMatch
from sc2a2c.envs.server.observed import MOST_FRAME_BYTES, Observed
from sc2a2c.envs.server.observer import Observer
from sc2a2c.envs.server.raw_units import ENEMY_ID, PLAYER_ID
from sc2a2c.envs.server.recording import ACTION, DEBUG, REQUESTS, RESTART, STEP, Recording
from sc2a2c.envs.sim.jit import SOURCE_HASH

RULES_CHANGED = "the simulator's rules have changed since this replay was recorded"
_ROUNDING = 0.05  # by which processors may differ, in a unit's place or life


def has_older_rules(recording: Recording) -> bool:
    return recording.rules != SOURCE_HASH


class Playback:
    def __init__(self, recording: Recording) -> None:
        self.match, self._events = HostedMatch(recording.setup), collections.deque(recording.events)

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
        """Plays this episode to its end and starts the next. Returns the checksum of that end."""
        self.advance_within_episode(2**31 - 1)
        outcome = self.match.outcome()
        if self._events:
            self._events.popleft()
            self.match.restart()
        return outcome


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
    """Plays all of it, and raises `GameError` if any episode goes otherwise than it did."""
    if _plays_the_same(recording):
        return
    cause = RULES_CHANGED
    if not has_older_rules(recording):
        cause = "the replay has been edited, or this processor rounds differently"
    fault = f"{cause}, and it no longer plays out as it did. It scored {recording.score} then"
    if not recording.observed:
        fault += ". Play it with the version of sc2a2c that recorded it, or record it again"
    raise GameError(fault)


def _plays_the_same(recording: Recording) -> bool:
    playback, lengths, outcomes = Playback(recording), episode_lengths(recording), []
    match, advance = playback.match, playback.advance_within_episode
    observer = Observer(match) if recording.observed else None
    for index in range(len(lengths)):
        if observer:  # a checksum would miss another way to the same end
            then = Observed.from_bytes(recording.observed[index])
            now = observer.watch(advance, then.step_loops, 2 * MOST_FRAME_BYTES).frames
            if len(now) != len(then.frames) or not all(map(_look_alike, now, then.frames)):
                return False
        outcomes.append(playback.next_episode())
    if recording.outcomes:
        is_same = recording.outcomes == outcomes
    else:  # format 1 has no checksums
        is_same = match.game.loop == lengths[-1]
    return is_same and round(match.score) == recording.score


def _look_alike(frame: bytes, other: bytes) -> bool:
    if frame == other:
        return True
    ours, theirs = _units_in(frame), _units_in(other)
    return ours.shape == theirs.shape and bool((abs(ours - theirs) <= _ROUNDING).all())


def _units_in(frame: bytes) -> np.ndarray:
    units = by_tag(api.ResponseObservation.FromString(frame).observation.raw_data.units)
    return np.array(
        [(u.unit_type, u.owner, u.pos.x, u.pos.y, u.health, u.shield, u.energy) for u in units]
    )
