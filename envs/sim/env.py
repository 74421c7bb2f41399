"""The simulator as a `VecEnv`."""

import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, cast

import numpy as np

from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.interface import Action, Observation, Step, allocate_step, check_action, game_seeds
from sc2a2c.envs.names import match_name
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.guesses import GUESSES
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.sim.maps import MAPS, find_map
from sc2a2c.envs.sim.state import WORLD
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.envs.spec import EnvSpec


class SimEnv:
    """`count` games of one map. No result depends on the number of threads.

    `randomize` redraws the guessed constants for each episode; `guesses` fixes some, by name.
    """

    simulated = True

    def __init__(
        self,
        map_name: str,
        spec: EnvSpec,
        count: int,
        *,
        threads: int = 1,
        randomize: bool = False,
        balance: str = DEFAULT_BALANCE,
        guesses: Mapping[str, float] | None = None,
    ) -> None:
        self.spec, self.count = spec, count
        self.map = find_map(map_name)
        self.worlds = cast(Any, np.zeros(count, WORLD))
        self._set_map()
        self.worlds["balance"] = BALANCES[match_name(balance, BALANCES, "balance")]
        self._set_guesses(randomize, guesses or {})
        self._arrays = kernels.spec_arrays(spec)
        self._result = allocate_step(spec, count)
        self._everyone = np.ones(count, np.bool_)
        self._started = False
        bounds = np.linspace(0, count, min(threads, count) + 1).astype(int)
        self._shares = [self._share(slice(*pair)) for pair in pairwise(bounds)]
        self._pool = ThreadPoolExecutor(len(self._shares)) if len(self._shares) > 1 else None
        # Stepping no games compiles every kernel now, rather than in the first timed step.
        nothing = np.zeros((0, len(spec.argument_sizes)), np.int64)
        kernels.start_episodes(self.worlds[:0], self._everyone[:0])
        self._step_share(self._share(slice(0, 0)), nothing.ravel(), nothing)

    def reset(self, seed: int) -> Observation[np.ndarray]:
        self.worlds["random_state"] = game_seeds(seed, self.count)
        kernels.start_episodes(self.worlds, self._everyone)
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
        self.worlds.view(np.uint8)[:] = np.frombuffer(raw, np.uint8)
        return self.observe()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def _identity(self) -> str:
        ranges = zlib.crc32(self.worlds["guess_high"][0]), zlib.crc32(self.worlds["guess_low"][0])
        return f"{SOURCE_HASH} {self.map.name} {self.count} {ranges}"

    def _set_map(self) -> None:
        self.worlds["map_index"] = MAPS.index(self.map)
        self.worlds["fog"] = self.map.fog
        self.worlds["stripped_cards"] = self.map.stripped_cards
        self.worlds["time_limit"] = self.map.seconds * SECOND
        self.worlds["playable"] = self.map.playable

    def _set_guesses(self, randomize: bool, fixed: Mapping[str, float]) -> None:
        ranges = {g.name: (g.low, g.high) if randomize else (g.value, g.value) for g in GUESSES}
        for name, value in fixed.items():
            ranges[match_name(name, ranges, "guessed constant")] = (value, value)
        self.worlds["guess_low"], self.worlds["guess_high"] = zip(*ranges.values(), strict=True)

    def _share(self, rows: slice) -> tuple[slice, Step]:
        """One thread's view of the result."""
        parts = (
            Observation(*(array[rows] for array in part)) if isinstance(part, tuple) else part[rows]
            for part in self._result
        )
        return rows, Step._make(parts)

    def _step_share(
        self, share: tuple[slice, Step], functions: np.ndarray, arguments: np.ndarray
    ) -> None:
        rows, out = share
        worlds, spec = self.worlds[rows], self._arrays
        kernels.act(worlds, spec, functions[rows], arguments[rows])
        loops = self.spec.step_loops
        if kernels.advance(worlds, loops, out.reward, out.terminated, out.truncated, out.score):
            kernels.observe(worlds, spec, out.final_observation, out.done)
            kernels.start_episodes(worlds, out.done)
        kernels.observe(worlds, spec, out.observation, self._everyone[rows])
