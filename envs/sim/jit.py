"""The simulator's decorators. An edit to any of its files compiles it again."""

from pathlib import Path

from sc2a2c.envs.jit import hash_sources, kernel_of
from sc2a2c.envs.jit import rare_rule as rare_rule
from sc2a2c.envs.jit import rule as rule

_PACKAGE = Path(__file__).parent
SOURCE_HASH = hash_sources([*sorted(_PACKAGE.rglob("*.py")), _PACKAGE.parent / "balance.py"])
kernel = kernel_of(SOURCE_HASH)
