"""SMAC's `heuristic_ai`: take the nearest target at any distance, until it is dead or healed."""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import FAR
from sc2a2c.envs.sim.state import NOBODY
from sc2a2c.envs.smac.actions import can_target
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.records import Member, Records
from sc2a2c.envs.smac.sight import apart, reaches
from sc2a2c.envs.team import FIRST_MOVE, FIRST_TARGET, NO_OP

_NORTH, _SOUTH, _EAST, _WEST = range(FIRST_MOVE, FIRST_TARGET)


@kernel
def choose_as_heuristic(records: Records) -> None:
    """Replaces each ally's `order`."""
    rules = records.rules[0]
    for game in range(len(records.battles)):
        members = records.members[game]
        for unit in members[: rules.allies]:
            targets = members[: rules.allies] if unit.heals else members[rules.allies :]
            unit.order = NO_OP
            if unit.quarry == NOBODY or not _is_wanted(unit, targets[unit.quarry]):
                unit.quarry = _nearest_wanted(unit, targets)
            if unit.alive and unit.quarry != NOBODY:
                quarry, unit.order = targets[unit.quarry], FIRST_TARGET + unit.quarry
                if rules.heuristic_rest and rules.action_mask and not reaches(unit, quarry, rules):
                    unit.order = _step_toward(quarry.x - unit.x, quarry.y - unit.y)


@rule
def _nearest_wanted(unit: Member, targets: list[Member]) -> int:
    found, nearest = NOBODY, FAR
    for index, other in enumerate(targets):
        if _is_wanted(unit, other) and apart(unit, other) < nearest:
            found, nearest = index, apart(unit, other)
    return found


@rule
def _is_wanted(unit: Member, other: Member) -> bool:
    """SMAC means marauders to skip a medivac, but tests for the wrong type id."""
    return can_target(unit, other) and (not unit.heals or other.life < other.max_life)


@rule
def _step_toward(across: float, up: float) -> int:
    if abs(across) > abs(up):
        return _EAST if across > 0 else _WEST
    return _NORTH if up > 0 else _SOUTH
