"""A player's way into the worlds, by functions or by units. It serves the side OWN. B is games."""

from typing import Any

import numpy as np

from sc2a2c.envs.arena.mirror import Mirror
from sc2a2c.envs.arena.sources import Source
from sc2a2c.envs.arena.threads import Threads
from sc2a2c.envs.interface import Action, Observation, Step, allocate_observation
from sc2a2c.envs.jit import specialised
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.observation.display import Display
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.observations import Seen
from sc2a2c.envs.spec import ENEMY, EnvSpec
from sc2a2c.envs.team import NO_OP


class FunctionSeat:
    def __init__(self, worlds: Any, spec: EnvSpec, threads: Threads) -> None:
        self.spec, self.action_size = spec, 1 + len(spec.argument_names)
        display = Display.square(spec.resolution)._replace(mirrors=True)
        self._worlds, self._arrays = worlds, kernels.spec_arrays(spec, display)
        self.mirror = Mirror(worlds, spec) if worlds["has_two_players"][0] else None
        self.state: dict[str, np.ndarray] = {}
        given, calls = (worlds, self._arrays), np.zeros((1, 1), np.int64)
        seen, chosen = allocate_observation(spec, 1), np.ones(1, np.bool_)
        self._act = specialised(kernels.act, *given, calls.ravel(), calls)
        self._observe = threads.sharing(specialised(kernels.observe, *given, seen, chosen))

    def start(self, chosen: np.ndarray) -> None:
        pass

    def act(self, action: Action[np.ndarray]) -> None:
        function, arguments = action
        if self.mirror:
            self.mirror.reflect_arguments(arguments := arguments.copy())
        self._act(self._worlds, self._arrays, function, arguments)

    def repeat(self, rows: np.ndarray) -> None:
        """`rows[B, 1 + K]` are functions and their arguments."""
        self.act(Action(*(np.array(part, np.int64) for part in (rows[:, 0], rows[:, 1:]))))

    def judge(self, out: Step) -> None:
        pass

    def observe(self, out: Observation[np.ndarray], chosen: np.ndarray) -> None:
        self._observe(self._worlds, self._arrays, out, chosen)
        if self.mirror:
            self.mirror.reflect(out, chosen)


class UnitSeat:
    """Its arrays are those that `TeamSpec` describes."""

    def __init__(self, source: Source, worlds: Any, step_loops: int) -> None:
        fight = source.fight
        usual = {"step_mul": step_loops, "state_last_action": False}
        options, limit = fight.usual_options.changed_by(usual), fight.episode_limit(step_loops)
        self.battles = Battles(fight, len(worlds), options, episode_limit=limit, worlds=worlds)
        results, members = self.battles.results, self.battles.members
        self.state = {"results": results, "members": members}
        self._results = {name: results[name] for name in results.dtype.names}
        self._before, self._score = results["score"].copy(), fight.scenario.score
        self.action_size = fight.allies
        self._last_actions = members["last_action"][:, : fight.allies]
        self.orders = members["order"][:, : fight.allies]  # of the last step, even if a row is new

    def start(self, chosen: np.ndarray) -> None:
        self.battles.begin(chosen)

    def act(self, action: Action[np.ndarray]) -> None:
        """A unit whose action is not available stops. With no_op, it goes on as it was."""
        self.battles.choose(action.function, forgiving=True)
        self.orders[action.function == NO_OP] = NO_OP
        self.battles.give_orders()

    def repeat(self, rows: np.ndarray) -> None:
        """Each unit does its action of `rows[B, A]`, available or not."""
        self._last_actions[:] = self.orders[:] = rows
        self.battles.give_orders()

    def judge(self, out: Step) -> None:
        """In one of SMAC's battles, SMAC's reward and verdict for the step replace the world's."""
        results, worlds = self._results, self.battles.worlds
        self._before[:] = results["score"]
        has_ended = self.battles.judge()
        if not self.battles.is_smacs_to_judge:
            return
        out.reward[:], out.score[:] = results["score"] - self._before, results["score"]
        out.won[:], out.truncated[:] = results["won"], results["timed_out"]
        out.terminated[:] = results["terminated"] > out.truncated
        if has_ended:  # for the summary, which leaves out the loop before the first observation
            ended = results["terminated"]
            for_deaths = self._score.kill.other * results["dead_enemies"]
            for_harm = results["score"] - for_deaths - self._score.win * out.won
            worlds["wins"][out.won] = 1
            worlds["tallies"]["harm"][ended, ENEMY] = for_harm[ended]
            worlds["loop"][ended] = results["steps"][ended] * self.battles.options.step_mul

    def observe(self, out: Observation[np.ndarray], chosen: np.ndarray) -> None:
        self.battles.observe(chosen, Seen(out.units, out.state, out.available))
        out.available[..., NO_OP] = False  # which tells the learner who is dead
        out.clock[:] = self._results["steps"] / self.battles.episode_limit
        out.last_action[..., 0] = self._last_actions


Seat = FunctionSeat | UnitSeat


def seat_for(
    source: Source, worlds: Any, spec: EnvSpec, step_loops: int, threads: Threads | None = None
) -> Seat:
    if spec.team:
        return UnitSeat(source, worlds, step_loops)
    return FunctionSeat(worlds, spec, threads or Threads())
