"""The simulator with a new scenario for each episode, under either kind of control."""

from typing import Any

import numpy as np

from sc2a2c.envs.generated.curriculum import Curriculum
from sc2a2c.envs.generated.families import any_fight, outline
from sc2a2c.envs.interface import Action, Observation, Step, game_seeds
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.pages import packed, unpack_into
from sc2a2c.envs.smac.env import TeamEnv
from sc2a2c.envs.spec import EnvSpec


class GeneratedEnv(SimEnv):
    def __init__(self, spec: EnvSpec, count: int, *, adapts: bool, **rules: Any) -> None:
        super().__init__(outline(by_units=False), spec, count, autoreset=False, **rules)
        self.curriculum = Curriculum(count, by_units=False, adapts=adapts)
        self._result.eased[:] = self.curriculum.is_adapted
        self._rules = super()._identity()  # while the worlds still hold the outline

    def reset(self, seed: int) -> Observation[np.ndarray]:  # type: ignore[override]
        self.worlds["random_state"] = game_seeds(seed, self.count)
        self.curriculum.reset()
        self._start(self._everyone)
        return self.observe()

    def step(self, action: Action[np.ndarray]) -> Step:
        result = super().step(action)
        if (ended := result.scored).any():
            self._observe(self.worlds, self._arrays, result.final_observation, ended)
            self.curriculum.learn(ended, result.won)
            self._start(ended)
            self._observe(self.worlds, self._arrays, result.observation, ended)
        return result

    def snapshot(self) -> dict[str, Any]:
        return super().snapshot() | packed(self.curriculum.state())

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if (observation := super().restore(snapshot)) is not None:
            unpack_into(self.curriculum.state(), snapshot)
        return observation

    def _identity(self) -> str:
        return self._rules

    def _start(self, chosen: np.ndarray) -> None:
        self.curriculum.load_new(self.worlds, chosen)
        kernels.start_episodes(self.worlds, chosen)


class GeneratedTeamEnv(TeamEnv):
    """A scenario with fewer units than the arrays have rows leaves the rest dead."""

    def __init__(self, spec: EnvSpec, count: int, *, adapts: bool, **rules: Any) -> None:
        super().__init__(any_fight(), spec, count, **rules)
        self.curriculum = Curriculum(count, by_units=True, adapts=adapts)

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self.curriculum.reset()
        return super().reset(seed)

    def step(self, action: Action[np.ndarray]) -> Step:
        result = super().step(action)
        result.eased[:] = self.curriculum.is_adapted
        return result

    def _sum_up(self, ended: np.ndarray) -> None:
        super()._sum_up(ended)
        self.curriculum.learn(ended, self._result.won)

    def _start(self, chosen: np.ndarray) -> None:
        worlds = self.battles.worlds
        scenarios = self.curriculum.load_new(worlds, chosen)
        worlds["endless"][chosen] = [scenario.is_plain for scenario in scenarios]
        self.battles.start(chosen)

    def _state(self) -> dict[str, np.ndarray]:
        return super()._state() | self.curriculum.state()
