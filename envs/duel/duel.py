"""The simulator as a `TwoPlayerEnv`. Between calls, the worlds serve the first player."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.duel.seats import Seat, seat_for
from sc2a2c.envs.interface import Action, Step, allocate_step, check_action, game_seeds
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.pages import packed, unpack_into, untouched_zeros
from sc2a2c.envs.sim.summary import summarise
from sc2a2c.envs.sim.worlds import make_worlds
from sc2a2c.envs.smac.jit import SOURCE_HASH
from sc2a2c.envs.spec import EnvSpec


class Duel:
    """Each player's reward is the change in its own score. The first spec sets a step's length."""

    def __init__(
        self,
        scenario: Scenario,
        specs: tuple[EnvSpec, EnvSpec],
        count: int,
        *,
        swaps_sides: bool = False,
        randomize: bool = False,
        balance: str = DEFAULT_BALANCE,
    ) -> None:
        """`scenario` is `for_two_players`. With `swaps_sides`, every other game is turned round."""
        self.scenario, self.specs, self.count = scenario, specs, count
        self.rules: dict[str, Any] = {"randomize": randomize, "balance": balance}
        self.worlds = make_worlds(find_map(scenario), count, **self.rules)
        self.swapped = (np.arange(count) % 2 == 1) & swaps_sides
        self._loops = specs[0].step_loops
        self.seats = [seat_for(scenario, self.worlds, spec, self._loops) for spec in specs]
        self.both = allocate_step(specs[0], 2 * count, untouched_zeros)
        second = self.both.rows(slice(count, None))
        if specs[0] != specs[1]:
            second = allocate_step(specs[1], count, untouched_zeros)
        self.steps = self.both.rows(slice(count)), second
        self._everyone, self._outcome = np.ones(count, np.bool_), kernels.outcome_arrays(count)
        controls = [bool(spec.team) for spec in specs]
        settings = self._loops, count, swaps_sides, controls, self.rules
        self._identity = f"{SOURCE_HASH} {scenario} {settings}"
        self._started = False

    def reset(self, seed: int) -> None:
        self.worlds["random_state"] = game_seeds(seed, self.count)
        self.start(self._everyone)

    def start(self, chosen: np.ndarray) -> None:
        """Starts the `chosen[B]` games from their random states, and observes every game."""
        self._started = True
        if chosen.any():
            kernels.start_episodes(self.worlds, chosen)
            kernels.change_seats(self.worlds, chosen & self.swapped)
        for seat, out in self._in_turn():
            seat.start(chosen)
            seat.observe(out.observation, self._everyone)

    def step(self, first: Action[np.ndarray], second: Action[np.ndarray]) -> None:
        self.play(first, second)
        self.start(self.steps[0].scored)

    def play(self, *actions: Action[np.ndarray]) -> None:
        """A step that leaves the games that it ends as they are, and observes only those."""
        checked = [
            check_action(action, spec, self.count, self._started)
            for action, spec in zip(actions, self.specs, strict=True)
        ]
        for (seat, out), action in zip(self._in_turn(), checked, strict=True):
            out.score[:] = self.worlds["score"]
            seat.act(action)
        kernels.advance(self.worlds, self._loops, *self._outcome)
        for seat, out in self._in_turn():
            seat.catch_up()
            self._report(seat, out)

    def snapshot(self) -> dict[str, Any]:
        return {"rules": self._identity, **packed(self._state())}

    def restore(self, snapshot: dict[str, Any]) -> bool:
        if snapshot.get("rules") != self._identity:
            return False
        unpack_into(self._state(), snapshot)
        self.start(~self._everyone)
        return True

    def _in_turn(self) -> Iterator[tuple[Seat, Step]]:
        for seat, out in zip(self.seats, self.steps, strict=True):
            yield seat, out
            kernels.change_seats(self.worlds, self._everyone)

    def _report(self, seat: Seat, out: Step) -> None:
        worlds = self.worlds
        out.reward[:] = worlds["score"] - out.score
        out.score[:], out.won[:] = worlds["score"], worlds["won"]
        out.terminated[:], out.truncated[:] = self._outcome[1:3]
        if (ended := out.scored).any():
            out.summary[ended] = summarise(worlds, ended, self.scenario.score, self._loops)
            seat.observe(out.final_observation, ended)

    def _state(self) -> dict[str, np.ndarray]:
        arrays = {"worlds": self.worlds}
        for player, seat in enumerate(self.seats):
            arrays |= {f"{name}_{player}": array for name, array in seat.state.items()}
        return arrays
