"""The simulator as a `VecEnv`."""

import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.interface import Action, Observation, Step, allocate_step, check_action, game_seeds
from sc2a2c.envs.jit import specialised
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.pages import overwrite, untouched_zeros
from sc2a2c.envs.sim.state import WORLD
from sc2a2c.envs.sim.summary import summarise
from sc2a2c.envs.sim.worlds import make_worlds
from sc2a2c.envs.spec import EnvSpec


class SimEnv:
    """`count` environments of one map. No result depends on the number of threads.

    Without `autoreset`, an episode that has ended stays as it is until `reset`.
    """

    simulated = True

    def __init__(
        self,
        map_name: str | Scenario,
        spec: EnvSpec,
        count: int,
        *,
        threads: int = 1,
        randomize: bool = False,
        balance: str = DEFAULT_BALANCE,
        guesses: Mapping[str, float] | None = None,
        autoreset: bool = True,
    ) -> None:
        self.spec, self.count = spec, count
        self._autoreset, self._threads = autoreset, min(threads, count)
        self.map = find_map(map_name)
        self.worlds = make_worlds(
            self.map, count, balance=balance, randomize=randomize, guesses=guesses
        )
        self._arrays = kernels.spec_arrays(spec)
        self._result = allocate_step(spec, count, untouched_zeros)
        self._everyone = np.ones(count, np.bool_)
        self._started = False
        self._share_out()
        self._compile()

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs views, threads and compiled code of its own."""
        rebuilt = "_shares", "_pool", "_act", "_advance", "_observe"
        return {name: value for name, value in vars(self).items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.worlds = untouched_zeros(self.count, WORLD)  # unpickling may misalign it, too
        overwrite(self.worlds, state["worlds"])
        self._share_out()
        self._compile()

    def reset(
        self, seed: int | Sequence[int | None] | None, chosen: np.ndarray | None = None
    ) -> Observation[np.ndarray]:
        """Start all the environments afresh, or the `chosen[B]`.

        Given a seed for each, one starts as the first would from that seed. With None, it goes on
        from its own random state.
        """
        chosen = self._everyone if chosen is None else np.ascontiguousarray(chosen, np.bool_)
        states = self.worlds["random_state"]
        if isinstance(seed, Sequence):
            for index, own in enumerate(seed):
                if chosen[index] and own is not None:
                    states[index] = game_seeds(own, 1)[0]
        elif seed is not None:
            states[chosen] = game_seeds(seed, self.count)[chosen]
        kernels.start_episodes(self.worlds, chosen)
        return self.observe()

    def observe(self) -> Observation[np.ndarray]:
        self._started = True
        kernels.observe(self.worlds, self._arrays, self._result.observation, self._everyone)
        return self._result.observation

    def step(self, action: Action[np.ndarray]) -> Step:
        functions, arguments = check_action(action, self.spec, self.count, self._started)
        run = self._pool.map if self._pool else map
        list(run(lambda share: self._step_share(share, functions, arguments), self._shares))
        return self._result

    def snapshot(self) -> dict[str, Any]:
        return {"rules": self._identity(), "worlds": zlib.compress(self.worlds.view(np.uint8), 1)}

    def restore(self, snapshot: dict[str, Any]) -> Observation[np.ndarray] | None:
        if snapshot.get("rules") != self._identity():
            return None
        raw = zlib.decompressobj().decompress(snapshot["worlds"], self.worlds.nbytes)
        overwrite(self.worlds, np.frombuffer(raw, np.uint8))
        return self.observe()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def _identity(self) -> str:
        fixed = self.worlds[:1].view(np.uint8)[: WORLD.fields["random_state"][1]]  # type: ignore[index]
        return f"{SOURCE_HASH} {self.map.name} {self.count} {zlib.crc32(fixed)}"

    def _compile(self) -> None:
        """Every kernel now, rather than in the first timed step."""
        worlds, spec, out = self.worlds, self._arrays, self._result
        calls = np.zeros(out.observation.last_action.shape, np.int64)
        kernels.start_episodes(worlds[:0], self._everyone[:0])
        self._act = specialised(kernels.act, worlds, spec, calls.ravel(), calls)
        outcome = out.reward, out.terminated, out.truncated, out.score
        self._advance = specialised(kernels.advance, worlds, self.spec.step_loops, *outcome)
        self._observe = specialised(kernels.observe, worlds, spec, out.observation, self._everyone)

    def _share_out(self) -> None:
        bounds = np.linspace(0, self.count, self._threads + 1).astype(int)
        self._shares = [
            (rows, self._result.rows(rows)) for rows in starmap(slice, pairwise(bounds))
        ]
        self._pool = ThreadPoolExecutor(self._threads) if self._threads > 1 else None

    def _step_share(
        self, share: tuple[slice, Step], functions: np.ndarray, arguments: np.ndarray
    ) -> None:
        rows, out = share
        worlds, spec = self.worlds[rows], self._arrays
        self._act(worlds, spec, functions[rows], arguments[rows])
        loops = self.spec.step_loops
        ended = self._advance(worlds, loops, out.reward, out.terminated, out.truncated, out.score)
        out.won[:] = worlds["won"] if ended else False
        if ended:
            out.summary[out.scored] = summarise(worlds, out.scored, self.map.score, loops)
        if ended and self._autoreset:
            self._observe(worlds, spec, out.final_observation, out.done)
            kernels.start_episodes(worlds, out.done)
        self._observe(worlds, spec, out.observation, self._everyone[rows])
