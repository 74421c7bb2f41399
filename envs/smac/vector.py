"""Many games of one of SMAC's maps, under SMAC's default settings."""

from collections.abc import Mapping

import numpy as np

from sc2a2c.envs.interface import game_seeds
from sc2a2c.envs.scenario import shipped_scenario
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.worlds import make_worlds
from sc2a2c.envs.smac.actions import act, choose_as_heuristic
from sc2a2c.envs.smac.observations import Seen, observe
from sc2a2c.envs.smac.teams import NO_OP, Team, make_teams, number_units

STEP_LOOPS = 8
_KILL_REWARD, _WIN_REWARD, _BEST_RETURN = 10, 200, 20
_IS_HEALER = np.array([kind.heal_rate > 0 for kind in KINDS])


class SmacVecEnv:
    """B games, which start together. One that has ended keeps its result until `reset`.

    `done`, `won`, `steps` and `allies_lost` are `[B]`. `guesses` fixes guessed constants, by name.
    """

    def __init__(
        self, map_name: str, count: int, *, guesses: Mapping[str, float] | None = None
    ) -> None:
        scenario = shipped_scenario(map_name)
        self.worlds = make_worlds(find_map(scenario), count, guesses=guesses)
        self.worlds["endless"] = True  # SMAC judges a game itself, after a whole step
        self.episode_limit = int(self.worlds["time_limit"][0]) // STEP_LOOPS
        self.teams = teams = make_teams(scenario, count)
        agents = teams.allies.slots.shape
        self._seen = Seen(
            np.zeros((*agents, teams.observation_size), np.float32),
            np.zeros((count, teams.state_size), np.float32),
            np.zeros((*agents, teams.action_count), np.bool_),
        )
        self._last_actions = np.zeros(agents, np.int64)
        self._scoring = [np.zeros(count, t) for t in (np.float32, np.bool_, np.bool_, np.int32)]

    def reset(self, seed: int) -> Seen:
        count = len(self.worlds)
        self.worlds["random_state"] = game_seeds(seed, count)
        kernels.start_episodes(self.worlds, np.ones(count, np.bool_))
        kernels.advance(self.worlds, 1, *self._scoring)  # as the game has by the first observation
        number_units(self.worlds, self.teams)
        self._last_actions.fill(-1)
        self.done, self.won = np.zeros((2, count), np.bool_)
        self.steps, self.allies_lost = np.zeros((2, count), np.int64)
        self._reward_scale = _BEST_RETURN / (self._enemy_strength() + _WIN_REWARD)
        return self.observe()

    def observe(self) -> Seen:
        """The arrays are overwritten by the next step."""
        observe(self.worlds, self.teams, self._last_actions, self._seen)
        return self._seen

    def step(self, actions: np.ndarray) -> tuple[Seen, np.ndarray]:
        """Takes available `actions[B, A]`. Returns what follows, and the team's reward `[B]`."""
        is_available = actions[..., None] == np.arange(self.teams.action_count)
        if not (is_available & self._seen.available).any(-1)[~self.done].all():
            raise ValueError("an agent was given an action that is not available to it")
        self._last_actions[:] = actions
        return self._play()

    def step_as_heuristic(self) -> tuple[Seen, np.ndarray]:
        """SMAC's `heuristic_ai` chooses, and is not held to the available actions."""
        choose_as_heuristic(self.worlds, self.teams, self._last_actions)
        return self._play()

    def field(self, team: Team, name: str) -> np.ndarray:
        """`[B, units]`: a field of the simulator's units, in SMAC's order."""
        return np.take_along_axis(self.worlds["units"][name], team.slots, 1)

    def _play(self) -> tuple[Seen, np.ndarray]:
        playing, before = ~self.done, self._enemy_strength()
        self._last_actions[self.done] = NO_OP
        act(self.worlds, self.teams, self._last_actions)
        kernels.advance(self.worlds, STEP_LOOPS, *self._scoring)

        allies, enemies = (self.field(team, "alive") for team in self.teams)
        can_fight = (allies & ~_IS_HEALER[self.field(self.teams.allies, "kind")]).any(1)
        wins = playing & can_fight & ~enemies.any(1)
        self.steps += playing
        self.allies_lost[playing] = (~allies[playing]).sum(1)
        self.won |= wins
        self.done |= wins | ~can_fight | (self.steps >= self.episode_limit)
        points = abs(before - self._enemy_strength()) * playing + _WIN_REWARD * wins
        return self.observe(), points * self._reward_scale

    def _enemy_strength(self) -> np.ndarray:
        alive, life, shield = (
            self.field(self.teams.enemies, name) for name in ("alive", "health", "shield")
        )
        return (alive * (life + shield + _KILL_REWARD)).sum(1, dtype=float)
