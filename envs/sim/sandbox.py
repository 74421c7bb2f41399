"""One game set up by hand and commanded in world coordinates, for tests and for calibration."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.interface.cards import COMMAND_OF
from sc2a2c.envs.sim.interface.commands import issue
from sc2a2c.envs.sim.jit import kernel
from sc2a2c.envs.sim.state import NOBODY, World
from sc2a2c.envs.sim.units.population import has_room, remove, spawn
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.tables import FUNCTION_IDS


class Sandbox:
    """The map's own rules stay in force: it still scores, respawns and ends."""

    def __init__(
        self,
        map_name: str,
        spec: EnvSpec,
        seed: int = 0,
        guesses: Mapping[str, float] | None = None,
    ) -> None:
        self.env = SimEnv(map_name, spec, 1, guesses=guesses)
        self.env.reset(seed)
        self.world: Any = self.env.worlds[0]
        self.units: Any = self.world["units"]  # by slot; fields can be read and written
        self._outputs = [np.zeros(1, kind) for kind in (np.float32, np.bool_, np.bool_, np.int32)]

    def slots(self, kind: int | None = None) -> list[int]:
        """The living units, or those of one kind."""
        units = self.units[: self.world["slots_used"]]
        return np.flatnonzero(units["alive"] & (kind is None or units["kind"] == kind)).tolist()

    def add(self, kind: int, side: int, x: float, y: float) -> int:
        return _add(self.env.worlds, kind, side, float(x), float(y))

    def remove(self, slots: Iterable[int]) -> None:
        for slot in slots:
            _remove(self.env.worlds, slot)

    def select(self, slots: Iterable[int]) -> None:
        self.units["selected"] = False
        self.units["selected"][list(slots)] = True

    def offers(self, function: str) -> bool:
        self.run(0)
        return bool(self.world["offered"] & COMMAND_OF[FUNCTION_IDS[function]])

    def command(
        self,
        function: str,
        x: float = 0.0,
        y: float = 0.0,
        *,
        target: int = NOBODY,
        queued: bool = False,
    ) -> None:
        command = int(COMMAND_OF[FUNCTION_IDS[function]])
        _issue(self.env.worlds, command, target, float(x), float(y), queued)

    def run(self, loops: int) -> None:
        kernels.advance(self.env.worlds, loops, *self._outputs)

    def observe(self) -> Observation[np.ndarray]:
        self.run(0)
        return self.env.observe()


Scenario = Sandbox  # its first name, which earlier docs showed


@kernel
def _add(worlds: list[World], kind: int, side: int, x: float, y: float) -> int:
    if not has_room(worlds[0]):
        raise ValueError("the map is full")
    slot = spawn(worlds[0], kind, side, x, y).slot
    kernels.settle(worlds[0])
    return slot


@kernel
def _remove(worlds: list[World], slot: int) -> None:
    remove(worlds[0], worlds[0].units[slot])
    kernels.settle(worlds[0])


@kernel
def _issue(
    worlds: list[World], command: int, target: int, x: float, y: float, queued: bool
) -> None:
    issue(worlds[0], command, target, x, y, queued)
