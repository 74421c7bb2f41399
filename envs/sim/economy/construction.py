"""Placing buildings and putting them up."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import nearest_face
from sc2a2c.envs.sim.movement.walking import ARRIVED, STUCK, walk, walk_to_unit
from sc2a2c.envs.sim.state import BUILD, CONSTRUCT, GATHER, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import COMMAND_CENTER, GEYSER, KINDS, MINERAL_FIELD, REFINERY
from sc2a2c.envs.sim.units.orders import finish_order, give_order
from sc2a2c.envs.sim.units.population import has_room, kill, spawn, take_census
from sc2a2c.envs.spec import OWN

_RESOURCE_MARGIN = 3  # cells between a command centre and any resource
_STARTING_HEALTH = 0.1
_CANCEL_REFUND = 0.75


@rule
def snap(kind: int, x: float, y: float) -> tuple[float, float]:
    """Odd sizes go to the centre of a cell, even sizes to the nearest corner."""
    half = KINDS[kind].half_width
    return math.floor(x - half + 0.5) + half, math.floor(y - half + 0.5) + half


@rule
def can_place(world: World, kind: int, x: float, y: float) -> bool:
    area, half = world.playable, KINDS[kind].half_width
    if kind == REFINERY:
        slot = world.cells[int(y), int(x)]
        return slot != NOBODY and world.units[slot].kind == GEYSER
    inset = half - world.guesses[guess.BUILD_OVERHANG]
    if not (
        area.left + inset <= x <= area.right - inset
        and area.bottom + inset <= y <= area.top - inset
    ):
        return False
    for index in range(world.structures.count):
        other = world.units[world.structures.slots[index]]
        across = abs(other.x - x) - KINDS[other.kind].half_width - half
        up = abs(other.y - y) - KINDS[other.kind].half_height - half
        if across < 0 and up < 0:
            return False
        if kind == COMMAND_CENTER and (other.kind == MINERAL_FIELD or other.kind == GEYSER):
            only_corner = across == _RESOURCE_MARGIN - 1 and up == _RESOURCE_MARGIN - 1
            if across < _RESOURCE_MARGIN and up < _RESOURCE_MARGIN and not only_corner:
                return False
    return True


@rule
def order_building(world: World, worker: Unit, kind: int, x: float, y: float, queued: bool) -> None:
    """The cost is paid now. A blocked spot is refused for free."""
    x, y = snap(kind, x, y)
    if can_place(world, kind, x, y) and give_order(world, worker, BUILD, NOBODY, x, y, queued):
        worker.orders[worker.order_count - 1].product = kind
        world.minerals -= KINDS[kind].cost


@rule
def go_and_build(world: World, worker: Unit) -> None:
    order = worker.orders[0]
    geyser = world.cells[int(order.y), int(order.x)] if order.product == REFINERY else NOBODY
    outside = nearest_face(order.product, worker.x - order.x, worker.y - order.y)[0]
    remaining = outside - KINDS[worker.kind].radius - world.guesses[guess.WORK_GAP]
    outcome = walk(world, worker, order.x, order.y, geyser, remaining)
    if outcome == ARRIVED and can_place(world, order.product, order.x, order.y) and has_room(world):
        site = spawn(world, order.product, OWN, order.x, order.y)
        site.finished, site.resource, site.worker = False, geyser, worker.slot
        site.health *= _STARTING_HEALTH
        order.kind, order.target = CONSTRUCT, site.slot
        take_census(world)
        for index in range(world.mobile_units.count):
            world.units[
                world.mobile_units.slots[index]
            ].jostled = True  # any on the site must leave
    elif outcome == ARRIVED or outcome == STUCK:
        finish_order(world, worker)


@rule
def construct(world: World, worker: Unit) -> None:
    site = world.units[worker.orders[0].target]
    if site.worker != worker.slot:
        outcome = walk_to_unit(world, worker, site, world.guesses[guess.WORK_GAP])
        if site.finished or site.worker != NOBODY or outcome == STUCK:
            finish_order(world, worker)
        elif outcome == ARRIVED:
            site.worker = worker.slot
        return
    if site.health <= 0:
        return
    data = KINDS[site.kind]
    site.progress += 1
    growth = data.health * (1 - _STARTING_HEALTH) / data.build_loops
    site.health = min(data.health, site.health + growth)
    if site.progress >= data.build_loops:
        site.finished, site.progress, site.health = True, 0, max(1, round(site.health))
        world.census_due = True
        finish_order(world, worker)
        if site.kind == REFINERY and worker.order_count == 0:
            give_order(world, worker, GATHER, site.slot, site.x, site.y, False)


@rule
def cancel_construction(world: World, site: Unit) -> None:
    world.minerals += int(KINDS[site.kind].cost * _CANCEL_REFUND)
    kill(world, site, site.kind)
