"""What DefeatRoaches and DefeatZerglingsAndBanelings share: two sides, lined up anew each wave."""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.rng import coin, uniform
from sc2a2c.envs.sim.state import World
from sc2a2c.envs.sim.units.kinds import MARINE
from sc2a2c.envs.sim.units.population import remove, spawn
from sc2a2c.envs.spec import OWN

FIRST_MARINES = 9
_LEFT_BOX = (23.975, 27.979, 25.064, 31.048)
_RIGHT_BOX = (38.021, 42.035, 25.043, 31.077)
_MOST_MARINES = 200


@rule
def _anchor(world: World, on_left: bool) -> tuple[float, float]:
    left, right, bottom, top = _LEFT_BOX if on_left else _RIGHT_BOX
    return uniform(world, left, right), uniform(world, bottom, top)


@rule
def _place_in_column(place: int) -> int:
    """0, +1, -1, +2, -2 and so on."""
    return (place + 1) // 2 * (1 if place % 2 else -1)


@rule
def line_up(world: World, recruits: int) -> tuple[float, float]:
    """Re-create the survivors in a column, add recruits, and return the zerg's anchor."""
    on_left = coin(world)
    x, y = _anchor(world, on_left)
    world.missile_count = 0
    place = 0
    # A new unit takes the first free slot, so this never meets a marine twice.
    for slot in range(world.slots_used):
        survivor = world.units[slot]
        if survivor.alive and survivor.kind == MARINE and survivor.side == OWN:
            health = survivor.health
            remove(world, survivor)
            marine = spawn(world, MARINE, OWN, x, y + _place_in_column(place))
            marine.health, marine.selected = health, True
            place += 1
    for recruit in range(place, min(place + recruits, _MOST_MARINES)):
        spawn(world, MARINE, OWN, x, y + _place_in_column(recruit)).selected = True
    return _anchor(world, not on_left)
