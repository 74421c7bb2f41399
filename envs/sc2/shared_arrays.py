"""A `Step` whose arrays lie in one block of memory that the workers share."""

from typing import Any

import numpy as np

from sc2a2c.envs.interface import Step, allocate_step
from sc2a2c.envs.sc2.worker import SPAWN
from sc2a2c.envs.spec import EnvSpec

_ALIGNMENT = 64


class SharedStep:
    """Can be handed to a process as it starts. The memory has no name, so it cannot leak."""

    def __init__(self, spec: EnvSpec, count: int) -> None:
        self._spec, self._count = spec, count
        self._memory: Any = None
        self.arrays()
        self._memory = SPAWN.RawArray("B", self._used)

    def arrays(self) -> Step:
        self._used = 0
        return allocate_step(self._spec, self._count, self._next_array)

    def _next_array(self, shape: Any, dtype: Any) -> np.ndarray:
        """Without memory, this only measures."""
        array = np.ndarray(shape, dtype, self._memory, self._used if self._memory else 0)
        self._used += array.nbytes + -array.nbytes % _ALIGNMENT
        return array
