"""One game of two players as a PettingZoo `ParallelEnv`."""

import os
import secrets
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action
from sc2a2c.envs.scenario import ScenarioError
from sc2a2c.envs.scenario.two_players import for_two_players
from sc2a2c.envs.smac.maps import Fight, find_fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.spec import ENEMY, OWN
from sc2a2c.envs.team import NO_OP, STOP
from sc2a2c.smac.opening import MapName
from sc2a2c.smac.parallel import Observations, agent_names, box, masked_space

_TEAMS = {"red": OWN, "blue": ENEMY}


class BothTeamsEnv(ParallelEnv):
    """Each agent gets SMAC's reward for its team, and leaves when its unit dies."""

    metadata: ClassVar = {"name": "sc2a2c_smac_both_teams", "render_modes": []}
    render_mode = None

    def __init__(self, map_name: MapName, seed: int | None = None) -> None:
        if (alone := find_fight(os.fspath(map_name))).draw:
            raise ScenarioError(f"{alone.name} is for one player: choose one of SMAC's maps")
        alone.check_is_a_battle()
        fight = Fight.of(for_two_players(alone.scenario))
        spec = team_spec(fight)
        self._arena = Arena(fight.scenario, spec, 1, opponent=spec, autoreset=False)
        self._arena.reset(secrets.randbits(32) if seed is None else seed)
        self._seats = {  # each agent's player, and its row
            f"{team}_{name}": (player, row)
            for player, (team, side) in enumerate(_TEAMS.items())
            for row, name in enumerate(agent_names(fight, side))
        }
        self.possible_agents, self.agents = list(self._seats), list[str]()
        seen = self._arena.both.observation
        _, self._rows, self._action_count = seen.available.shape
        self.state_space = box(seen.state.shape[-1])
        self.action_spaces = {name: spaces.Discrete(self._action_count) for name in self._seats}
        self.observation_spaces = {
            name: masked_space(seen.units.shape[-1], self._action_count) for name in self._seats
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: object = None
    ) -> tuple[Observations, dict[str, dict[str, Any]]]:
        self._arena.reset(seed)
        self.agents = list(self.possible_agents)
        return self._observe(), {name: {} for name in self.agents}

    def step(self, actions: Mapping[str, int]) -> tuple[dict[str, Any], ...]:
        chosen = np.full((2, self._rows), STOP)
        for name in self.agents:
            if name not in actions or not 0 <= actions[name] < self._action_count:
                raise ValueError(f"{name} needs an action from 0 to {self._action_count - 1}")
            chosen[self._seats[name]] = max(actions[name], STOP)  # the living have no no_op
        arena, step = self._arena, self._arena.both
        arena.step(*(Action(row[None], np.zeros((1, self._rows, 0))) for row in chosen))
        earned = [float(seat.state["results"]["reward"][0]) for seat in arena.seats]
        rewards, ended, truncated, infos = {}, {}, {}, {}
        for name in self.agents:
            player, row = self._seats[name]
            rewards[name], infos[name] = earned[player], {"battle_won": bool(step.won[player])}
            is_dead = not step.observation.available[player, row].any()
            ended[name] = is_dead or bool(step.terminated[player])
            truncated[name] = bool(step.truncated[player]) and not ended[name]
        result = self._observe(), rewards, ended, truncated, infos
        self.agents = [name for name in self.agents if not (ended[name] or truncated[name])]
        return result

    def state(self) -> np.ndarray:
        """As the red team has it."""
        return self._arena.both.observation.state[0].copy()

    def _observe(self) -> Observations:
        seen = self._arena.both.observation
        masks = seen.available.astype(np.int8)
        masks[..., NO_OP] = ~masks.any(-1)
        return {
            name: {"observation": seen.units[place].copy(), "action_mask": masks[place]}
            for name, place in self._seats.items()
            if name in self.agents
        }
