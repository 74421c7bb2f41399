"""The camera, fog of war, and the pixels that a unit covers."""

import math

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import clamp
from sc2a2c.envs.sim.state import MAP_SIZE, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.spec import ENEMY, SCREEN_WIDTH

HALF_SCREEN = SCREEN_WIDTH / 2
_CAMERA_INSET_X, _CAMERA_INSET_Y = 7.0, 4.0  # its centre stops this far inside the playable area
_SIGHT = 9.5  # cells; a marine's, as only marines play in fog
_SIGHT_ROWS = int(_SIGHT)
_SIGHT_SPANS = np.array([int(math.sqrt(_SIGHT**2 - row**2)) for row in range(_SIGHT_ROWS + 1)])
# What the game shows as in sight on every revealed map, whatever its playable area.
_REVEALED_BITS = (1 << 44) - (1 << 22)
_REVEALED_ROWS = (20, 36)


@rule
def to_screen(world: World, x: float, y: float) -> tuple[float, float]:
    """World units from the screen's top left corner."""
    return HALF_SCREEN + x - world.camera_x, HALF_SCREEN - y + world.camera_y


@rule
def screen_pixel_centre(world: World, column: int, row: int, size: int) -> tuple[float, float]:
    scale = SCREEN_WIDTH / size
    return (
        world.camera_x - HALF_SCREEN + (column + 0.5) * scale,
        world.camera_y + HALF_SCREEN - (row + 0.5) * scale,
    )


@rule
def minimap_pixel_centre(column: int, row: int, size: int) -> tuple[float, float]:
    scale = MAP_SIZE / size
    return (column + 0.5) * scale, MAP_SIZE - (row + 0.5) * scale


@rule
def move_camera(world: World, x: float, y: float) -> None:
    if world.fog:
        area = world.playable
        world.camera_x = clamp(x, area.left + _CAMERA_INSET_X, area.right - _CAMERA_INSET_X)
        world.camera_y = clamp(y, area.bottom + _CAMERA_INSET_Y, area.top - _CAMERA_INSET_Y)


@rule
def update_sight(world: World) -> None:
    if not world.fog:
        if world.loop == 0:
            for row in range(*_REVEALED_ROWS):
                world.in_sight[row] = world.explored[row] = _REVEALED_BITS
        return
    world.in_sight.fill(0)
    for index in range(world.own.count):
        unit = world.units[world.own.slots[index]]
        column, centre_row = int(unit.x), int(unit.y)
        for row in range(
            max(0, centre_row - _SIGHT_ROWS), min(MAP_SIZE, centre_row + _SIGHT_ROWS + 1)
        ):
            span = _SIGHT_SPANS[abs(row - centre_row)]
            bits = ((1 << (2 * span + 1)) - 1) << max(0, column - span)
            world.in_sight[row] |= bits
            world.explored[row] |= bits


@rule
def visibility(world: World, x: float, y: float) -> int:
    """0 never seen, 1 seen before, 2 in sight."""
    if not (0 <= x < MAP_SIZE and 0 <= y < MAP_SIZE):
        return 0
    row, column = int(y), int(x)
    return int((world.explored[row] >> column & 1) + (world.in_sight[row] >> column & 1))


@rule
def is_visible(world: World, unit: Unit) -> bool:
    if not unit.alive or unit.hidden:
        return False
    return not world.fog or unit.side != ENEMY or visibility(world, unit.x, unit.y) == 2


@rule
def is_on_screen(world: World, unit: Unit) -> bool:
    reach = HALF_SCREEN + KINDS[unit.kind].radius
    in_view = abs(unit.x - world.camera_x) < reach and abs(unit.y - world.camera_y) < reach
    return in_view and is_visible(world, unit)


@rule
def _stamp(u: float, v: float, radius: float) -> tuple[int, int, int]:
    diameter = max(1, int(2 * radius + 0.5))
    return math.floor(u - diameter / 2 + 0.5), math.floor(v - diameter / 2 + 0.5), diameter


@rule
def screen_stamp(world: World, unit: Unit, size: int) -> tuple[int, int, int]:
    """The left column, top row and width of the block in which the game draws a unit."""
    u, v = to_screen(world, unit.x, unit.y)
    scale = size / SCREEN_WIDTH
    return _stamp(u * scale, v * scale, KINDS[unit.kind].radius * scale)


@rule
def minimap_stamp(unit: Unit, size: int) -> tuple[int, int, int]:
    scale = size / MAP_SIZE
    radius = KINDS[unit.kind].minimap_radius
    return _stamp(unit.x * scale, (MAP_SIZE - unit.y) * scale, radius * scale)


@rule
def in_disc(column: int, row: int, diameter: int) -> bool:
    """Whether a screen stamp has this pixel of its block."""
    return (2 * column + 1 - diameter) ** 2 + (2 * row + 1 - diameter) ** 2 <= diameter**2


@rule
def unit_at_pixel(world: World, column: int, row: int, size: int) -> int:
    """The unit drawn on top there."""
    top, top_rank = NOBODY, -1
    for slot in range(world.slots_used):
        unit = world.units[slot]
        if is_visible(world, unit) and KINDS[unit.kind].draw_rank >= top_rank:
            left, upper, diameter = screen_stamp(world, unit, size)
            if in_disc(column - left, row - upper, diameter):
                top, top_rank = slot, KINDS[unit.kind].draw_rank
    return top
