"""One game as a PettingZoo `ParallelEnv`."""

import collections
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from sc2a2c.envs.sim.units.kinds import KIND_NAMES
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.spec import OWN
from sc2a2c.envs.team import NO_OP
from sc2a2c.smac.opening import MapName
from sc2a2c.smac.single import StarCraft2Env
from sc2a2c.smac.viewer import FRAME_RATE, MODES

Observations = dict[str, dict[str, np.ndarray]]


class SmacParallelEnv(ParallelEnv):
    """Each agent gets the team's reward, and leaves when its unit dies.

    PettingZoo's tests act without the mask, so an action that is not available stops the unit.
    """

    metadata: ClassVar = {"name": "sc2a2c_smac", "render_modes": MODES, "render_fps": FRAME_RATE}

    def __init__(self, map_name: MapName, render_mode: str | None = None, **keywords: Any) -> None:
        keywords["continuing_episode"] = True  # so that a time-out is reported
        self.env = env = StarCraft2Env(map_name, **keywords)
        self.render_mode, self.possible_agents = render_mode, agent_names(env.fight)
        self.agents: list[str] = []
        self.state_space = box(env.get_state_size())
        self.action_spaces = {name: spaces.Discrete(env.n_actions) for name in self.possible_agents}
        sizes = env.get_obs_size(), env.n_actions
        self.observation_spaces = {name: masked_space(*sizes) for name in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: object = None
    ) -> tuple[Observations, dict[str, dict[str, Any]]]:
        self.env.seed(seed)
        self.env.reset()
        self.agents = list(self.possible_agents)
        return self._observe(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, int]) -> tuple[dict[str, Any], ...]:
        for name in self.agents:
            if name not in actions or not 0 <= actions[name] < self.env.n_actions:
                raise ValueError(f"{name} needs an action from 0 to {self.env.n_actions - 1}")
        chosen = [actions[name] if name in self.agents else NO_OP for name in self.possible_agents]
        masks = self.env.get_avail_actions()
        was_available = {
            name: bool(mask[action])
            for name, mask, action in zip(self.possible_agents, masks, chosen, strict=True)
        }
        reward, is_over, info = self.env.step(chosen, forgiving=True)
        timed_out = info.pop("episode_limit", False)
        is_dead = dict(zip(self.possible_agents, self.env.death_tracker_ally > 0, strict=True))
        ended = {name: bool(is_dead[name]) or (is_over and not timed_out) for name in self.agents}
        truncated = {name: timed_out and not ended[name] for name in self.agents}
        infos = {name: info | {"was_available": was_available[name]} for name in self.agents}
        result = self._observe(), dict.fromkeys(self.agents, reward), ended, truncated, infos
        self.agents = [name for name in self.agents if not (is_over or ended[name])]
        if self.render_mode == "human":
            self.render()
        return result

    def state(self) -> np.ndarray:
        return self.env.get_state()

    def render(self) -> np.ndarray | None:
        return self.env.render(self.render_mode) if self.render_mode else None

    def close(self) -> None:
        self.env.close()

    def _observe(self) -> Observations:
        masks = np.array(self.env.get_avail_actions(), np.int8)
        everyone = zip(self.possible_agents, self.env.get_obs(), masks, strict=True)
        return {
            name: {"observation": seen, "action_mask": mask}
            for name, seen, mask in everyone
            if name in self.agents
        }


def agent_names(fight: Fight, side: int = OWN) -> list[str]:
    """Such as `marine_0`. On SMACv2's maps an agent's type changes, so each is a `unit`."""
    counts: collections.Counter[str] = collections.Counter()
    for group in fight.scenario.groups:
        counts[KIND_NAMES[group.kind].lower()] += group.number * (group.side == side)
    teams = [("unit", fight.allies)] if fight.draw else sorted(counts.items())
    return [f"{name}_{number}" for name, count in teams for number in range(count)]


def box(size: int) -> spaces.Box:
    """Under `fully_observable` an offset exceeds 1, and so can a cooldown."""
    return spaces.Box(-np.inf, np.inf, (size,), np.float32)


def masked_space(size: int, actions: int) -> spaces.Dict:
    return spaces.Dict(observation=box(size), action_mask=spaces.MultiBinary(actions))
