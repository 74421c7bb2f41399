"""Every unit in sight, in world coordinates, as the game's raw interface lists them."""

import math

import numpy as np

from sc2a2c.envs.sim.economy.mining import harvesters
from sc2a2c.envs.sim.interface.cards import shows_selection
from sc2a2c.envs.sim.jit import kernel, rule
from sc2a2c.envs.sim.observation.unit_list import (
    build_progress,
    describe_order,
    reported_orders,
    training_progress,
)
from sc2a2c.envs.sim.observation.view import is_on_screen, is_visible
from sc2a2c.envs.sim.records import Bits, Flag, Real, Whole
from sc2a2c.envs.sim.state import IDLE, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import AIR, KINDS
from sc2a2c.envs.spec import OWN


class RawUnit:
    tag: Bits
    type_id: Whole
    side: Whole
    x: Real
    y: Real
    facing: Real
    radius: Real
    health: Real
    health_max: Real
    build_progress: Real
    cooldown: Real
    selected: Flag
    on_screen: Flag
    groups: Whole
    carrying: Whole
    contents: Whole
    order_count: Whole
    slot: Whole
    kind: Whole
    passive: Flag
    flying: Flag
    shield: Real
    shield_max: Real
    energy: Real
    energy_max: Real
    assigned_harvesters: Whole
    ideal_harvesters: Whole
    queue_length: Whole
    engaged_tag: Bits  # 0 for none, as is the next
    rally_tag: Bits
    has_rally: Flag
    rally_x: Real
    rally_y: Real


class RawOrder:
    function: Whole
    target_tag: Bits  # 0 for none
    x: Real
    y: Real
    progress: Real


@kernel
def list_units(
    worlds: list[World], units: list[RawUnit], orders: list[RawOrder]
) -> tuple[int, int]:
    """Fills both lists for the first world, the orders unit by unit, and returns their lengths.

    As in the game, the units' order changes from loop to loop. Programs that take "the first
    worker" for each job rely on that.
    """
    world, unit_count, order_count = worlds[0], 0, 0
    for place in range(world.listing.count):
        unit = world.units[world.listing.slots[place]]
        if not is_visible(world, unit):
            continue
        _copy_unit(world, unit, units[unit_count])
        unit_count += 1
        for index in range(reported_orders(unit)):
            order = orders[order_count]
            order.function, target, order.x, order.y = describe_order(world, unit, index)
            order.target_tag = _tag(world, target)
            order.progress = training_progress(unit) if index == 0 else 0.0
            order_count += 1
    return unit_count, order_count


@rule
def _copy_unit(world: World, unit: Unit, raw: RawUnit) -> None:
    data = KINDS[unit.kind]
    raw.tag, raw.type_id, raw.side = unit.tag, data.type_id, unit.side
    raw.x, raw.y, raw.radius = unit.x, unit.y, data.radius
    raw.facing = np.arctan2(unit.facing_y, unit.facing_x) % (2 * math.pi)
    raw.health, raw.health_max, raw.build_progress = (
        unit.health,
        unit.max_health,
        build_progress(unit),
    )
    raw.cooldown = max(0.0, unit.cooldown) if unit.side == OWN else 0.0
    raw.selected = unit.selected and shows_selection(world)
    raw.on_screen = is_on_screen(world, unit)
    raw.groups, raw.carrying, raw.contents = unit.groups, unit.carrying, unit.contents
    raw.order_count = reported_orders(unit)
    raw.slot, raw.kind, raw.passive, raw.flying = (
        unit.slot,
        unit.kind,
        unit.passive,
        unit.layer == AIR,
    )
    raw.shield, raw.shield_max = unit.shield, data.shield
    raw.energy, raw.energy_max = unit.energy, data.max_energy
    raw.assigned_harvesters, raw.ideal_harvesters = harvesters(world, unit)
    raw.queue_length = unit.queue_length
    raw.engaged_tag = _tag(world, unit.target) if unit.side == OWN else 0
    raw.has_rally, raw.rally_tag = unit.rally.kind != IDLE, _tag(world, unit.rally.target)
    raw.rally_x, raw.rally_y = unit.rally.x, unit.rally.y


@rule
def _tag(world: World, slot: int) -> int:
    return 0 if slot == NOBODY else world.units[slot].tag
