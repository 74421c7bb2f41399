"""An edit here, or to the simulator, compiles this package's kernels again."""

from pathlib import Path

from sc2a2c.envs import team
from sc2a2c.envs.jit import hash_sources, kernel_of
from sc2a2c.envs.sim import jit

_SOURCES = [*Path(__file__).parent.glob("*.py"), Path(team.__file__)]
SOURCE_HASH = jit.SOURCE_HASH + hash_sources(_SOURCES)
kernel = kernel_of(SOURCE_HASH)
