"""An edit here, or to the simulator, compiles this package's kernels again."""

from pathlib import Path

from sc2a2c.envs.jit import hash_sources, kernel_of
from sc2a2c.envs.sim.jit import SOURCE_HASH

kernel = kernel_of(SOURCE_HASH + hash_sources(Path(__file__).parent.glob("*.py")))
