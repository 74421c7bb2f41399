"""The decorator of this folder's kernels. An edit to any of its files compiles them again."""

from pathlib import Path

from sc2a2c.envs import team
from sc2a2c.envs.jit import hash_sources, kernel_of

kernel = kernel_of(hash_sources([*Path(__file__).parent.glob("*.py"), Path(team.__file__)]))
