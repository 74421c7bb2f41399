"""SMAC and SMACv2 on the simulator, in this process. docs/smac.md describes them."""

from typing import Any

from sc2a2c.envs.smac.battles import IllegalActionError
from sc2a2c.smac.capability import StarCraftCapabilityEnvWrapper
from sc2a2c.smac.single import StarCraft2Env
from sc2a2c.smac.vector import SmacVecEnv

__all__ = [
    "IllegalActionError", "SmacVecEnv", "StarCraft2Env", "StarCraftCapabilityEnvWrapper",
    "parallel_env",
]  # fmt: skip


def parallel_env(map_name: str = "8m", *, both_teams: bool = False, **keywords: Any) -> Any:
    """A PettingZoo `ParallelEnv`, which needs the `pettingzoo` extra."""
    from sc2a2c.smac.both_teams import BothTeamsEnv
    from sc2a2c.smac.parallel import SmacParallelEnv

    return (BothTeamsEnv if both_teams else SmacParallelEnv)(map_name, **keywords)
