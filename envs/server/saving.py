"""Makes a match's replay. Its units come from playing it again, so a step pays nothing for them."""

import dataclasses
import itertools

from sc2a2c.envs.server.history import Episode
from sc2a2c.envs.server.hosting import LiveMatch
from sc2a2c.envs.server.observed import MOST_FRAME_BYTES
from sc2a2c.envs.server.observer import Observer, step_loops_for
from sc2a2c.envs.server.playback import Playback
from sc2a2c.envs.server.recording import RESTART, Recording, Setup
from sc2a2c.envs.sim.jit import SOURCE_HASH

# Of a file's 64 MiB. The requests need the rest.
_MOST_OBSERVED_BYTES = 48 * 2**20


def recording_of(match: LiveMatch) -> Recording:
    current = match.history.current
    if current.outcome is None:  # it goes on, so the next save must watch it again
        current = dataclasses.replace(current, outcome=match.outcome())
    episodes = [*match.history.finished, current]
    if unwatched := list(itertools.dropwhile(lambda one: one.observed is not None, episodes)):
        _watch(match.setup, unwatched)
    observed = [episode.observed or b"" for episode in episodes]
    size = sum(map(len, observed))
    while size > _MOST_OBSERVED_BYTES and len(episodes) > 1:
        size -= len(observed.pop(0))
        del episodes[0]
    return dataclasses.replace(_requests_of(match.setup, episodes), observed=observed)


def _requests_of(setup: Setup, episodes: list[Episode]) -> Recording:
    scores = [0, *(episode.score for episode in episodes if episode.score is not None)]
    return Recording(
        dataclasses.replace(setup, carried=episodes[0].carried),
        [event for episode in episodes for event in ((RESTART, 0), *episode.events)][1:],
        round(scores[-1]),
        SOURCE_HASH,
        [episode.outcome for episode in episodes],
    )


def _watch(setup: Setup, episodes: list[Episode]) -> None:
    playback = Playback(_requests_of(setup, episodes))
    observer, advance = Observer(playback.match), playback.advance_within_episode
    for episode in episodes:
        observed = observer.watch(advance, step_loops_for(episode.loops), MOST_FRAME_BYTES)
        is_same = playback.next_episode() == episode.outcome
        episode.observed = observed.to_bytes() if is_same else b""
