"""pysc2's light modules and the game's messages, importable in any order."""

from sc2a2c.envs.sc2.compat import fix_pysc2

fix_pysc2()

from pysc2 import maps, run_configs  # noqa: E402
from pysc2.lib import (  # noqa: E402
    actions,
    buffs,
    features,
    remote_controller,
    sc_process,
    static_data,
    units,
    upgrades,
)
from s2clientprotocol import common_pb2 as common  # noqa: E402
from s2clientprotocol import data_pb2 as data  # noqa: E402
from s2clientprotocol import debug_pb2 as debug  # noqa: E402
from s2clientprotocol import error_pb2 as error  # noqa: E402
from s2clientprotocol import raw_pb2 as raw  # noqa: E402
from s2clientprotocol import sc2api_pb2 as api  # noqa: E402

__all__ = [
    "actions", "api", "buffs", "common", "data", "debug", "error", "features", "maps", "raw",
    "remote_controller", "run_configs", "sc_process", "static_data", "units", "upgrades",
]  # fmt: skip
