"""What SMAC's maps do that a scenario does not.

They never end, they spawn both sides again when no unit is left, and their allies are copies of
the stock types, with ids of their own.
"""

from typing import Any

from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_NAMES, KINDS
from sc2a2c.envs.smac.copies import ALLY_LIFE, ALLY_SPEED
from sc2a2c.envs.smac.maps import FLAT_MAP as FLAT_MAP
from sc2a2c.envs.spec import ENEMY, OWN

FIRST_ALLY_TYPE = 1970  # the number of stock types in game 4.10
_FLAT_MAP_KINDS = (
    kinds.BANELING, kinds.COLOSSUS, kinds.HYDRALISK, kinds.MARAUDER, kinds.MARINE, kinds.MEDIVAC,
    kinds.STALKER, kinds.ZEALOT, kinds.ZERGLING,
)  # fmt: skip


def prepare(game: Game) -> None:
    """Call before the match starts."""
    game.world["endless"] = True
    if game.map.name == FLAT_MAP:
        game.world["script"]["groups"]["count"] = 0


def ally_types(game: Game) -> dict[int, int]:
    """By kind. The ids run alphabetically over the map's own types."""
    groups = game.map.scenario.groups if game.map.scenario else ()
    own = {group.kind for group in groups if group.side == OWN}
    ordered = sorted(
        _FLAT_MAP_KINDS if game.map.name == FLAT_MAP else own, key=KIND_NAMES.__getitem__
    )
    return {kind: type_id for type_id, kind in enumerate(ordered, FIRST_ALLY_TYPE)}


def result(game: Game) -> int:
    """The protocol's `Result`, as SMAC would judge now: a side with only healers has lost."""
    units = game.world["units"][: game.world["slots_used"]]
    living = units[["kind", "side"]][units["alive"]].tolist()
    sides = {side for kind, side in living if not KINDS[kind].heal_rate}
    if OWN in sides:
        return api.Undecided if ENEMY in sides else api.Victory
    return api.Defeat if ENEMY in sides else api.Tie


def make_ally(unit: Any) -> None:
    """Turns a new unit's record into that of SMAC's copy of its type."""
    kind, unit["passive"] = int(unit["kind"]), True
    unit["health"] = unit["max_health"] = ALLY_LIFE[kind]
    unit["top_speed"] = ALLY_SPEED[kind]
