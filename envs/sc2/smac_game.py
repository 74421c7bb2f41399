"""One environment of unmodified smac or smacv2, which fills one row of a `Step`."""

import dataclasses
import importlib
import importlib.util
import random
from typing import Any

import numpy as np

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.interface import EVENTS, Observation, Step
from sc2a2c.envs.sc2.install import Install
from sc2a2c.envs.smac.draws import Draw, as_episode_config
from sc2a2c.envs.smac.maps import FLAT_MAP, SMAC_MAPS, SMACV2_MAPS
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.team import NO_OP, STOP


@dataclasses.dataclass(frozen=True)
class SmacMatch:
    map: str
    draw: Draw | None  # on SMACv2's maps
    simulated: bool

    @property
    def package(self) -> str:
        return "smacv2" if self.draw else "smac"


def plan_smac_match(install: Install, name: str) -> SmacMatch:
    if name not in SMAC_MAPS and name not in SMACV2_MAPS:
        raise GameError(
            f"units play the game through smac, which has no map {name}: leave out --env sc2"
        )
    match = SmacMatch(name, SMACV2_MAPS.get(name), install.is_stand_in)
    source = f"https://github.com/oxwhirl/{match.package}"
    if importlib.util.find_spec(match.package) is None:
        raise GameError(
            f"units play the game through {match.package}, which is not installed. Run: pip install"
            f" --no-deps git+{source}"
        )
    file = install.folder / "Maps" / "SMAC_Maps" / f"{FLAT_MAP if match.draw else name}.SC2Map"
    if not file.is_file():
        raise GameError(f"the map {file} is missing. {source} says where to get it.")
    return match


def observations_of(env: Any) -> list[np.ndarray]:
    """Without smacv2's fault, by which an enemy that is dead or unseen hides those before it."""
    if getattr(env, "obs_enemies", None) is not None and env.prob_obs_enemy >= 1:
        env.obs_enemies.fill(1)
    return env.get_obs()


class SmacGame:
    """Its score is SMAC's reward, unscaled."""

    def __init__(self, match: SmacMatch, spec: EnvSpec, result: Step, row: int) -> None:
        assert spec.team
        self._match, self._result, self._row = match, result, row
        self._step_loops, self._limit = spec.step_loops, spec.team.episode_limit
        self._env_class = importlib.import_module(f"{match.package}.env").StarCraft2Env
        self._env: Any = None
        self._steps, self._score = 0, 0.0
        self.simulated = match.simulated

    def reset(self, seed: int) -> None:
        """smac takes a seed only as it launches the game."""
        self.close()
        settings: dict[str, Any] = {"map_name": self._match.map}
        if draw := self._match.draw:
            teams = {"n_units": draw.allies, "n_enemies": draw.enemies, "observe": True}
            settings = {
                "map_name": f"10gen_{draw.race}",
                "obs_own_pos": True,
                "use_unit_ranges": True,
            }
            settings["capability_config"] = {"team_gen": teams, "start_positions": {}}
        plain = {"reward_scale": False, "state_last_action": False, "continuing_episode": True}
        self._env = self._env_class(seed=seed, step_mul=self._step_loops, **plain, **settings)
        self._env.episode_limit, self._seeds = self._limit, random.Random(seed)
        self._start_episode()

    def step(self, chosen: list[int], arguments: object) -> None:
        result, row, restarts = self._result, self._row, self._env.force_restarts
        actions = [
            action
            if 0 <= action < len(offered) and offered[action]
            else STOP
            if offered[STOP]
            else NO_OP
            for action, offered in zip(chosen, result.observation.available[row], strict=True)
        ]
        reward, is_over, info = self._env.step(actions)
        if self._env.force_restarts != restarts:
            raise GameError("smac lost its connection to the game")
        self._steps, self._score = self._steps + 1, self._score + reward
        result.reward[row], result.score[row] = reward, self._score
        result.truncated[row], result.won[row] = "episode_limit" in info, info["battle_won"]
        result.terminated[row] = is_over and not result.truncated[row]
        self._write(result.final_observation if is_over else result.observation, actions)
        if is_over:
            known = {
                "length": self._steps,
                "kills": info["dead_enemies"],
                "losses": info["dead_allies"],
            }
            result.summary[row] = np.nan
            result.summary[row, list(map(EVENTS.index, known))] = list(known.values())
            self._start_episode()

    def close(self) -> None:
        if self._env:
            self._env.close()

    def _start_episode(self) -> None:
        self._steps, self._score = 0, 0.0
        if draw := self._match.draw:
            self._env.reset(
                as_episode_config(draw.line_up(self._seeds.getrandbits(64)), draw.allies)
            )
        else:
            self._env.reset()
        self._write(self._result.observation, -1)

    def _write(self, out: Observation[np.ndarray], last_actions: Any) -> None:
        env, row = self._env, self._row
        out.units[row], out.state[row] = observations_of(env), env.get_state()
        out.available[row] = env.get_avail_actions()
        out.available[row, :, NO_OP] = False
        out.clock[row], out.last_action[row, :, 0] = self._steps / self._limit, last_actions
