"""The decorator of this folder's kernels. An edit to any of its files compiles them again."""

from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np

from sc2a2c.envs import unit_types
from sc2a2c.envs.jit import hash_sources, kernel_of

_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(unit_types.__file__)]
kernel = kernel_of(hash_sources(_SOURCES))

# Keeps a kernel's arithmetic in 32 bits, where a plain number would widen it.
single = cast(Callable[[float], float], np.float32)
