"""The simulator as a `VecEnv` in which each unit has its own action. A is allies."""

import dataclasses
from typing import Any

import numpy as np

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.interface import Action, Observation, Step, allocate_step, check_action
from sc2a2c.envs.sim.pages import packed, unpack_into
from sc2a2c.envs.sim.staggered import due_to_break_off
from sc2a2c.envs.sim.summary import summarise
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.handicap import Handicap
from sc2a2c.envs.smac.jit import SOURCE_HASH
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.observations import Seen
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.team import NO_OP


def battles_for(fight: Fight, count: int, step_loops: int, **rules: Any) -> Battles:
    """With the arrays that `TeamSpec` describes."""
    options = dataclasses.replace(fight.usual_options, step_mul=step_loops, state_last_action=False)
    return Battles(fight, count, options, episode_limit=fight.episode_limit(step_loops), **rules)


def write_observation(battles: Battles, out: Observation[np.ndarray], chosen: np.ndarray) -> None:
    battles.observe(chosen, Seen(out.units, out.state, out.available))
    out.available[..., NO_OP] = False  # which tells the learner who is dead
    out.clock[:] = battles.results["steps"] / battles.episode_limit
    out.last_action[..., 0] = battles.members["last_action"][:, : battles.fight.allies]


class TeamEnv:
    """Its reward is the change in the scenario's score, as it is by functions."""

    simulated = True

    def __init__(
        self,
        fight: Fight,
        spec: EnvSpec,
        count: int,
        *,
        randomize: bool = False,
        balance: str = DEFAULT_BALANCE,
        stagger: bool = False,
        weaken_enemy: bool = False,
    ) -> None:
        self.spec, self.count = spec, count
        rules = {"randomize": randomize, "balance": balance}
        self.battles = battles_for(fight, count, spec.step_loops, **rules)
        self._identity = f"{SOURCE_HASH} {fight} {spec.step_loops} {count} {rules} {weaken_enemy}"
        self._result = allocate_step(spec, count)
        self._handicap = Handicap(self.battles, weaken_enemy)
        self._staggers, self._steps = stagger, -1

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self._steps = 0
        self.battles.seed(seed)
        self._handicap.reset()
        self._start(self.battles.everyone)
        return self._observe()

    def step(self, action: Action[np.ndarray]) -> Step:
        chosen, _ = check_action(action, self.spec, self.count, self._steps >= 0)
        battles, results, out = self.battles, self.battles.results, self._result
        before = results["score"].copy()
        ended = battles.play(chosen, forgiving=True)
        out.reward[:] = results["score"] - before
        out.score[:], out.won[:], out.truncated[:] = (results[n] for n in _COPIED)
        out.terminated[:] = results["terminated"] & ~out.truncated
        out.eased[:], out.broken[:] = self._handicap.is_eased, False
        if self._staggers and self._steps < battles.episode_limit:
            out.broken[:] = due_to_break_off(self.count, battles.episode_limit, self._steps)
            out.broken[out.scored] = False
        self._steps += 1
        if ended:
            self._sum_up(out.scored)
        if ended or out.broken.any():
            self._start(out.done)
        self._observe()
        return out

    def snapshot(self) -> dict[str, Any]:
        return {"rules": self._identity, "steps": self._steps, **packed(self._state())}

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if snapshot.get("rules") != self._identity:
            return None
        unpack_into(self._state(), snapshot)
        self._steps = snapshot["steps"]
        return self._observe()

    def close(self) -> None:
        pass

    def _sum_up(self, ended: np.ndarray) -> None:
        battles, out = self.battles, self._result
        battles.worlds["wins"][out.won & battles.worlds["endless"]] = 1
        # Less the loop before the first observation.
        battles.worlds["loop"][ended] = battles.results["steps"][ended] * self.spec.step_loops
        score = battles.fight.scenario.score
        out.summary[ended] = summarise(battles.worlds, ended, score, self.spec.step_loops)
        write_observation(battles, out.final_observation, ended)
        self._handicap.learn(ended, out.won)

    def _start(self, chosen: np.ndarray) -> None:
        self.battles.start(chosen)
        self._handicap.apply(chosen)

    def _observe(self) -> Observation[np.ndarray]:
        write_observation(self.battles, self._result.observation, self.battles.everyone)
        return self._result.observation

    def _state(self) -> dict[str, np.ndarray]:
        arrays = {name: getattr(self.battles, name) for name in ("worlds", "results", "members")}
        return arrays | {"strengths": self._handicap.strengths}


_COPIED = ("score", "won", "timed_out")
