"""The actions that follow SMAC's on a map with abilities or bunkers, numbered from 0."""

import numpy as np

from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.interface.commands import command_unit
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.sides import as_seen
from sc2a2c.envs.sim.state import NOBODY, Unit, World
from sc2a2c.envs.sim.units.abilities import BLINK_RANGE, can_use_ability, use_ability
from sc2a2c.envs.sim.units.bunkers import leave_bunker, nearest_bunker
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.population import take_census
from sc2a2c.envs.sim.units.traits import BLINK, FORCE_FIELD
from sc2a2c.envs.team import BUNKER, DIRECTIONS, FIRST_AIMED, USE

_FIELD_DISTANCE = 4.0


@rule
def can_use(world: World, unit: Unit, action: int) -> bool:
    """A unit cannot see its own stim, so it is not offered a second dose."""
    data = KINDS[unit.kind]
    if action == BUNKER:
        return unit.carrier != NOBODY or nearest_bunker(world, unit, data.sight) != NOBODY
    is_aimed = data.ability == BLINK or data.ability == FORCE_FIELD
    return is_aimed == (action != USE) and unit.haste == 1 and can_use_ability(world, unit)


@rule
def use(world: World, unit: Unit, action: int) -> None:
    if not can_use(world, unit, action):  # another has just filled the bunker
        return
    data = KINDS[unit.kind]
    if action != BUNKER:
        dx, dy = DIRECTIONS[max(0, action - FIRST_AIMED)]
        distance = BLINK_RANGE if data.ability == BLINK else _FIELD_DISTANCE
        x, y = as_seen(world, np.float64(unit.x), np.float64(unit.y))
        x, y = as_seen(world, x + dx * distance, y + dy * distance)
        use_ability(world, unit, x, y)
    elif unit.carrier != NOBODY:
        leave_bunker(world, unit)
    else:
        bunker = nearest_bunker(world, unit, data.sight)
        command_unit(world, unit, cards.SMART, bunker, unit.x, unit.y, False)
    take_census(world)
