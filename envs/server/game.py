"""One simulated game, at the two resolutions that a client asks for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sc2a2c.envs.interface import Observation, allocate_step
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.interface.cards import COMMAND_OF
from sc2a2c.envs.sim.observation.layers import DRAWN_LAYERS
from sc2a2c.envs.sim.observation.raw_units import RawOrder, RawUnit, list_units
from sc2a2c.envs.sim.records import dtype_of
from sc2a2c.envs.sim.state import MAX_ORDERS
from sc2a2c.envs.spec import ARGUMENT, MAX_UNITS, EnvSpec
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS, make_spec


class View:
    """What a spec sees of one game."""

    def __init__(self, spec: EnvSpec) -> None:
        self.spec, self.arrays, self.result = (
            spec,
            kernels.spec_arrays(spec),
            allocate_step(spec, 1),
        )


class Game:
    def __init__(
        self, map_name: str, seed: int, screen_size: int, minimap_size: int, randomize: bool = False
    ) -> None:
        screen, minimap = (
            [name for name in layers if name in DRAWN_LAYERS]
            for layers in (SCREEN_LAYERS, MINIMAP_LAYERS)
        )
        self.screen = View(make_spec(resolution=screen_size, screen_layers=screen, unit_list=False))
        self.minimap = View(
            make_spec(resolution=minimap_size, minimap_layers=minimap, unit_list=False)
        )
        env = SimEnv(map_name, self.screen.spec, 1, randomize=randomize)
        self.map, self._worlds, self.world = env.map, env.worlds, env.worlds[0]
        self._worlds["random_state"] = seed
        self._chosen = np.ones(1, np.bool_)
        self._units: Any = np.zeros(MAX_UNITS, dtype_of(RawUnit))
        self._orders: Any = np.zeros(MAX_UNITS * MAX_ORDERS, dtype_of(RawOrder))
        self._has_acted = False
        self.restart()
        self.units_and_orders()  # compiles it while the game loads, rather than in a timed step

    @property
    def loop(self) -> int:
        return int(self.world["loop"])

    @property
    def is_over(self) -> bool:
        return bool(self.world["defeated"]) or self.loop >= self.world["time_limit"]

    def restart(self) -> None:
        kernels.start_episodes(self._worlds, self._chosen)

    def become(self, world: Any) -> None:
        """Take on the state of a game of the same map."""
        self._worlds[0] = world

    def act(self, function: int, arguments: Sequence[int]) -> bool:
        """Call a pysc2 function with `arguments[K]`. False if it is not available."""
        self._settle()
        if not self.world["offered"] & COMMAND_OF[function]:
            return False
        view = self.minimap if arguments[ARGUMENT.minimap] >= 0 else self.screen
        call = np.array([function], np.int64), np.array([arguments], np.int64)
        kernels.act(self._worlds, view.arrays, *call)
        self._has_acted = True
        return True

    def advance(self, loops: int) -> None:
        out = self.screen.result
        kernels.advance(self._worlds, loops, out.reward, out.terminated, out.truncated, out.score)
        self._has_acted = False

    def look(self, view: View) -> Observation[np.ndarray]:
        self._settle()
        kernels.observe(self._worlds, view.arrays, view.result.observation, self._chosen)
        return view.result.observation

    def units_and_orders(self) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
        """Rows with the fields of `RawUnit` and of `RawOrder`."""
        units, orders = list_units(self._worlds, self._units, self._orders)
        return self._units[:units].tolist(), self._orders[:orders].tolist()

    def _settle(self) -> None:
        """What one action selects decides what the next may do, even in the same loop."""
        if self._has_acted:
            self.advance(0)
