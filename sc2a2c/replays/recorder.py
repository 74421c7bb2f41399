"""Keeps the log of each episode that an agent plays, on either back end."""

from typing import Any

import numpy as np

from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.config.game import SELF, GameSettings
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.arena.seats import UnitSeat
from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.envs.sc2.match import Match
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.wrapper import Wrapper
from sc2a2c.factories.environments import match_for
from sc2a2c.replays.episode_log import EpisodeLog, header_of
from sc2a2c.replays.file import (
    DRAW,
    LOSS,
    Header,
    Replay,
    check_size,
    least_frame_bytes,
    short_name,
)
from sc2a2c.replays.outcome import outcome_of_step


class _Episode:
    def __init__(self, header: Header) -> None:
        self.log, self.size = EpisodeLog(header, []), 0
        # Of the real game, which cannot play it again: the clock and the layers, and the rewards.
        self.seen: list[tuple[np.ndarray, ...]] = []
        self.rewards: list[float] = []


class Recorder(Wrapper):
    """It holds each game's latest episode. A simulated one gets its frames only when asked for."""

    def __init__(self, env: VecEnv, settings: GameSettings, agent: str, kept: int = 0) -> None:
        """The first `kept` games are refused as soon as an episode has outgrown a replay."""
        super().__init__(env)
        self._settings, self._kept = settings, kept
        self._back_end: Any = env.arena if isinstance(env, OpponentEnv) else env
        self._arena = self._back_end if isinstance(self._back_end, Arena) else None
        self._fields: dict[str, Any] = {
            "agent": agent,
            "control": _control_of(env.spec),
            "resolution": env.spec.resolution,
            "step_loops": env.spec.step_loops,
            "randomize": settings.randomize,
            "balance": settings.balance,
        }
        for spec in self._arena.specs[1:] if self._arena else ():
            is_itself = settings.opponent == SELF
            self._fields["opponent"] = agent if is_itself else short_name(settings.opponent)
            self._fields["opponent_control"] = _control_of(spec)
            self._fields["opponent_resolution"] = spec.resolution
        self._running: dict[int, _Episode] = {}
        self._finished: dict[int, _Episode] = {}

    def reset(self, seed: int) -> Observation[np.ndarray]:
        observation, self._seed = self._env.reset(seed), seed
        self._note(observation, np.ones(self.count, np.bool_))
        return observation

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        players = zip(self._arena.seats, self._arena.steps, strict=True) if self._arena else ()
        taken = [
            seat.orders.copy() if isinstance(seat, UnitSeat) else _calls_in(its, seat.spec)
            for seat, its in players
        ] or [_calls_in(step, self.spec)]
        for game, episode in self._running.items():
            episode.log.steps.append([rows[game] for rows in taken])
            episode.rewards.append(float(step.reward[game]))
        for game in step.scored.nonzero()[0].tolist():
            self._finished[game] = episode = self._running[game]
            if not self._arena:  # which learns how it ended as it plays it again
                header = episode.log.header.ending(step.score[game], self._outcome(step, game))
                episode.log = episode.log._replace(header=header)
        self._note(step.observation, step.done)
        return step

    def replay(self, game: int, most_steps: int | None = None) -> Replay:
        """The game's latest whole episode, or the start of a simulated one."""
        episode = self._finished[game]
        if self._arena:
            return episode.log.replay(most_steps)
        header = episode.log.header
        actions, (_, frames) = np.concatenate(episode.log.steps), self._back_end.replays[game]
        clock, screens, minimaps = map(np.array, zip(*episode.seen, strict=True))
        return Replay(header, actions, np.array(episode.rewards), clock, screens, minimaps, frames)

    def games_own_replay(self, game: int) -> bytes | None:
        return None if self._arena else self._back_end.replays[game][0]

    def _outcome(self, step: Step, game: int) -> str:
        """Against one of the game's bots, the score is the result, and 0 is a tie."""
        outcome, match = outcome_of_step(game, step), match_for(self._settings)
        has_a_bot = isinstance(match, Match) and match.opponent
        return DRAW if has_a_bot and outcome == LOSS and step.score[game] == 0 else outcome

    def _note(self, observation: Observation[np.ndarray], starts: np.ndarray) -> None:
        for game in starts.nonzero()[0].tolist():
            self._running[game] = _Episode(self._header(game))
        for game, episode in () if self._arena else self._running.items():
            layers = observation.screen[game].copy(), observation.minimap[game].copy()
            episode.seen.append((observation.clock[game], *layers))
            episode.size += sum(layer.nbytes for layer in layers)
        for game in range(self._kept):
            self._check_size(game, int(observation.unit_count[game]))

    def _header(self, game: int) -> Header:
        if arena := self._arena:
            swapped = bool(arena.swapped[game])
            return header_of(arena.source, arena.worlds, game, swapped=swapped, **self._fields)
        return Header(
            map=self._settings.map_name,
            env="sc2",
            simulated=self.simulated,
            seed=self._seed,
            rules=SOURCE_HASH if self.simulated else "",
            screen_layers=[layer.name for layer in self.spec.screen_layers],
            minimap_layers=[layer.name for layer in self.spec.minimap_layers],
            scenario=self._settings.scenario_text,
            **self._fields,
        )

    def _check_size(self, game: int, units: int) -> None:
        """It counts only the units that a frame is sure to hold."""
        episode, frames_to_come = self._running[game], 0
        if self._arena:
            world, scenario = self._arena.worlds[game], self._arena.map.scenario
            may_hide = world["fog"] or world["has_high_ground"]
            units = int(world["living"].sum() - may_hide * world["enemies"]["count"])
            # Nothing ends it early, or takes units away.
            if scenario and not (scenario.has_targets or scenario.can_be_won):
                frames_to_come = int(world["time_limit"] - world["loop"]) // self.spec.step_loops
        size = least_frame_bytes(units, self.spec.resolution)
        episode.size += size
        check_size(len(episode.rewards) + frames_to_come, episode.size + frames_to_come * size)


def _control_of(spec: EnvSpec) -> str:
    return "units" if spec.team else "functions"


def _calls_in(step: Step, spec: EnvSpec) -> np.ndarray:
    """`[B, 1 + K]`. The observation tells what was done, where a call was not allowed."""
    done, ended = step.observation.last_action.copy(), step.scored
    done[ended] = step.final_observation.last_action[ended]
    done[:, 0] = np.take(spec.function_ids, done[:, 0])
    return done
