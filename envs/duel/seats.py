"""A player's way into shared worlds, by functions or by units. It serves the side OWN."""

from typing import Any

import numpy as np

from sc2a2c.envs.duel.mirror import Mirror
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.scenario.two_players import mirror_axes
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.smac.env import battles_for, write_observation
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.spec import EnvSpec


class FunctionSeat:
    def __init__(self, scenario: Scenario, worlds: Any, spec: EnvSpec) -> None:
        self.spec = spec
        self._worlds, self._arrays = worlds, kernels.spec_arrays(spec)
        self._mirror = Mirror(spec, mirror_axes(scenario))
        self.state: dict[str, np.ndarray] = {}

    def start(self, chosen: np.ndarray) -> None:
        pass

    def act(self, action: Action[np.ndarray]) -> None:
        arguments = action.arguments.copy()
        self._mirror.reflect_arguments(arguments, np.flatnonzero(self._worlds["turned"]))
        kernels.act(self._worlds, self._arrays, action.function, arguments)

    def catch_up(self) -> None:
        pass

    def observe(self, out: Observation[np.ndarray], chosen: np.ndarray) -> None:
        kernels.observe(self._worlds, self._arrays, out, chosen)
        self._mirror.reflect(out, np.flatnonzero(chosen & self._worlds["turned"]))


class UnitSeat:
    def __init__(self, scenario: Scenario, worlds: Any, step_loops: int) -> None:
        self.battles = battles_for(Fight.of(scenario), len(worlds), step_loops, worlds=worlds)
        self.state = {"results": self.battles.results, "members": self.battles.members}
        has_abilities = self.battles.fight.has_abilities
        self.first_ability = int(self.battles.books.rules["first_ability"][0]) * has_abilities

    def start(self, chosen: np.ndarray) -> None:
        self.battles.enlist(chosen)

    def act(self, action: Action[np.ndarray]) -> None:
        self.battles.choose(action.function, forgiving=True)
        self.battles.give_orders()

    def catch_up(self) -> None:
        self.battles.judge()

    def observe(self, out: Observation[np.ndarray], chosen: np.ndarray) -> None:
        write_observation(self.battles, out, chosen)


Seat = FunctionSeat | UnitSeat


def seat_for(scenario: Scenario, worlds: Any, spec: EnvSpec, step_loops: int) -> Seat:
    if spec.team:
        return UnitSeat(scenario, worlds, step_loops)
    return FunctionSeat(scenario, worlds, spec)
