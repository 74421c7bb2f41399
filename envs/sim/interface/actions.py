"""Carries out one pysc2 function call."""

import numpy as np

from sc2a2c.envs.sim.combat.damage import bury_the_dead
from sc2a2c.envs.sim.economy.production import cancel_training
from sc2a2c.envs.sim.interface import cards, results, selection
from sc2a2c.envs.sim.interface.commands import issue
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.observation.display import pixel_centre
from sc2a2c.envs.sim.observation.view import (
    move_camera,
    unit_at_pixel,
)
from sc2a2c.envs.sim.state import NOBODY, World
from sc2a2c.envs.sim.units.bunkers import leave_bunker, nth_passenger
from sc2a2c.envs.sim.units.population import take_census
from sc2a2c.envs.spec import ARGUMENT, index_to_point

rule(index_to_point)


@rule
def perform(world: World, command: int, arguments: np.ndarray) -> None:
    """`arguments[K]` are in range where the function takes them, and -1 elsewhere."""
    target, x, y = _aim(world, arguments)
    world.result = results.SUCCESS
    add = arguments[ARGUMENT.select_add] == 1
    if command == cards.MOVE_CAMERA:
        move_camera(world, x, y)
    elif command == cards.SELECT_POINT:
        selection.select_point(world, target, arguments[ARGUMENT.select_point_act])
    elif command == cards.SELECT_RECT:
        corner = index_to_point(arguments[ARGUMENT.screen], world.screen.columns)
        opposite = index_to_point(arguments[ARGUMENT.screen2], world.screen.columns)
        selection.select_rect(world, corner, opposite, add)
    elif command == cards.CONTROL_GROUP:
        how, group = arguments[ARGUMENT.control_group_act], arguments[ARGUMENT.control_group_id]
        selection.use_control_group(world, how, group)
    elif command == cards.SELECT_UNIT:
        how, row = arguments[ARGUMENT.select_unit_act], arguments[ARGUMENT.select_unit_id]
        selection.select_from_panel(world, how, row)
    elif command == cards.SELECT_IDLE_WORKER:
        selection.select_idle_worker(world, arguments[ARGUMENT.select_worker])
    elif command == cards.SELECT_ARMY:
        selection.select_army(world, add)
    elif command == cards.BUILD_QUEUE:
        building = world.units[selection.nth_selected(world, 0)]
        if cards.card_of(world, building) & cards.CANCEL_LAST:
            cancel_training(world, building, arguments[ARGUMENT.build_queue_id])
    elif command == cards.UNLOAD:
        bunker = world.units[selection.nth_selected(world, 0)]
        slot = nth_passenger(world, bunker, arguments[ARGUMENT.unload_id])
        if slot != NOBODY:
            leave_bunker(world, world.units[slot])
    elif command != cards.NO_OP:
        world.result = issue(world, command, target, x, y, arguments[ARGUMENT.queued] == 1)
    bury_the_dead(world)
    take_census(world)


@rule
def _aim(world: World, arguments: np.ndarray) -> tuple[int, float, float]:
    """The unit and the world point that a call points at. The minimap never hits a unit."""
    if arguments[ARGUMENT.screen] >= 0:
        column, row = index_to_point(arguments[ARGUMENT.screen], world.screen.columns)
        x, y = pixel_centre(world.screen, column, row)
        return unit_at_pixel(world, column, row), x, y
    if arguments[ARGUMENT.minimap] >= 0:
        column, row = index_to_point(arguments[ARGUMENT.minimap], world.minimap.columns)
        x, y = pixel_centre(world.minimap, column, row)
        return NOBODY, x, y
    return NOBODY, 0.0, 0.0
