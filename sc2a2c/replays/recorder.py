"""Keeps the episodes that an agent plays."""

import numpy as np

from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.config.game import GameSettings
from sc2a2c.envs.generated.env import GeneratedEnv
from sc2a2c.envs.interface import Action, Observation, Step, VecEnv, plain_score
from sc2a2c.envs.sc2.env import RealEnv
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.smac.env import TeamEnv
from sc2a2c.replays.base_recorder import Recorder
from sc2a2c.replays.file import Header, Replay, check_size, least_frame_bytes, short_name
from sc2a2c.replays.match import MatchRecorder
from sc2a2c.replays.simulation import record_frames
from sc2a2c.replays.team import TeamRecorder


class _Log:
    def __init__(self, seed: int, scenario: Scenario | None) -> None:
        self.seed, self.scenario, self.score, self.size = seed, scenario, 0.0, 0
        self.seen: list[tuple[np.ndarray, ...]] = []  # the clock, the screen and the minimap
        self.played: list[tuple[np.ndarray, float]] = []  # the action and the reward


class CallRecorder(Recorder[VecEnv]):
    """For one player who calls pysc2's functions."""

    def __init__(self, env: VecEnv, settings: GameSettings, agent: str, kept: int = 0) -> None:
        """The first `kept` games are refused as soon as an episode has outgrown a replay."""
        super().__init__(env)
        self._settings, self._agent, self._kept = settings, agent, kept
        self._keeps_layers = not isinstance(env, SimEnv)  # the simulator can draw them again
        self._running: dict[int, _Log] = {}
        self._finished: dict[int, _Log] = {}

    def reset(self, seed: int) -> Observation[np.ndarray]:
        observation, self._seed = self._env.reset(seed), seed
        self._note(observation, np.ones(self.count, np.bool_))
        return observation

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        scored = step.scored
        # The observation tells what was really done, where the action was not allowed.
        done = np.where(
            scored[:, None], step.final_observation.last_action, step.observation.last_action
        )
        done[:, 0] = np.take(self.spec.function_ids, done[:, 0])
        for game, log in self._running.items():
            log.played.append((done[game], float(step.reward[game])))
            if scored[game]:
                log.score, self._finished[game] = plain_score(step.score[game]), log
        self._note(step.observation, step.done)
        return step

    def replay(self, game: int, most_steps: int | None = None) -> Replay:
        log, spec, env = self._finished[game], self.spec, self._env
        screen, minimap = (
            [layer.name for layer in layers if self._keeps_layers]
            for layers in (spec.screen_layers, spec.minimap_layers)
        )
        scenario = log.scenario
        header = Header(
            map=scenario.name if scenario else self._settings.map_name,
            env=self._settings.env,
            simulated=self.simulated,
            agent=self._agent,
            score=log.score,
            resolution=spec.resolution,
            step_loops=spec.step_loops,
            seed=log.seed,
            randomize=self._settings.randomize,
            rules=SOURCE_HASH if self.simulated else "",
            screen_layers=screen,
            minimap_layers=minimap,
            balance=self._settings.balance,
            scenario=scenario.text if scenario else "",
        )
        actions, rewards = map(np.array, zip(*log.played[:most_steps], strict=True))
        clock, screens, minimaps = map(np.array, zip(*log.seen[:most_steps], strict=True))
        if isinstance(env, RealEnv):
            _, frames = env.replays[game]
        else:
            frames, _ = record_frames(header, actions)
        return Replay(header, actions, rewards, clock, screens, minimaps, frames)

    def games_own_replay(self, game: int) -> bytes | None:
        return self._env.replays[game][0] if isinstance(self._env, RealEnv) else None

    def _note(self, observation: Observation[np.ndarray], starts: np.ndarray) -> None:
        kept = slice(None if self._keeps_layers else 0)
        for game in range(self.count):
            if starts[game]:
                env = self._env
                seed = env.worlds["episode_seed"][game] if isinstance(env, SimEnv) else self._seed
                self._running[game] = _Log(int(seed), self._scenario_of(game))
            layers = observation.screen[game, kept].copy(), observation.minimap[game, kept].copy()
            self._running[game].seen.append((observation.clock[game], *layers))
            if game < self._kept:
                self._check_size(game, observation, sum(layer.nbytes for layer in layers))

    def _scenario_of(self, game: int) -> Scenario | None:
        if isinstance(env := self._env, GeneratedEnv):
            return env.curriculum.scenario_of(game)
        return env.map.scenario if isinstance(env, SimEnv) else self._settings.scenario

    def _check_size(self, game: int, observation: Observation[np.ndarray], layers: int) -> None:
        """It counts only the units that a frame is sure to hold."""
        log, env = self._running[game], self._env
        units, frames_to_come = int(observation.unit_count[game]), 0
        if isinstance(env, SimEnv):
            world, scenario = env.worlds[game], log.scenario
            may_hide = world["fog"] or world["has_high_ground"]
            units = int(world["living"].sum() - may_hide * world["enemies"]["count"])
            # Nothing ends it early, or takes units away.
            if scenario and not (scenario.has_targets or scenario.can_be_won):
                frames_to_come = int(world["time_limit"] - world["loop"]) // self.spec.step_loops
        size = least_frame_bytes(units, self.spec.resolution) + layers
        log.size += size
        check_size(len(log.played) + frames_to_come, log.size + frames_to_come * size)


def recorder_for(env: VecEnv, settings: GameSettings, agent: str, kept: int = 0) -> Recorder:
    if isinstance(env, OpponentEnv):
        return MatchRecorder(env, agent, short_name(settings.opponent))
    if isinstance(env, TeamEnv):
        return TeamRecorder(env, agent, balance=settings.balance, randomize=settings.randomize)
    return CallRecorder(env, settings, agent, kept)
