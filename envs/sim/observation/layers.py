"""Draws the feature layers. One that is not named here is 0 on these maps, or is not modelled."""

import math

import numpy as np

from sc2a2c.envs.sim.interface.cards import shows_selection
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.observation import view
from sc2a2c.envs.sim.state import GAS, MAP_SIZE, MINERALS, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import DRAW_RANKS, KINDS
from sc2a2c.envs.spec import ENEMY, OWN, SCREEN_WIDTH, Layer

DRAWN_LAYERS = (
    "player_id", "player_relative", "unit_type", "selected", "unit_hit_points",
    "unit_hit_points_ratio", "buffs", "active", "build_progress", "unit_density",
    "unit_density_aa", "visibility_map", "pathable", "buildable", "camera",
)  # fmt: skip
(
    _PLAYER_ID, _PLAYER_RELATIVE, _UNIT_TYPE, _SELECTED, _HIT_POINTS,
    _HIT_POINTS_RATIO, _BUFFS, _ACTIVE, _BUILD_PROGRESS, _DENSITY,
    _DENSITY_AA, _VISIBILITY, _PATHABLE, _BUILDABLE, _CAMERA,
    _BLANK,
) = range(len(DRAWN_LAYERS) + 1)  # fmt: skip

MINERALS_BUFF, GAS_BUFF = 271, 273
_STORED_X, _STORED_Y = (11, 54), (9, 44)  # what the minimap shows as pathable
_SUBPIXELS = 4


def layer_codes(layers: tuple[Layer, ...]) -> np.ndarray:
    codes = [
        DRAWN_LAYERS.index(layer.name) if layer.name in DRAWN_LAYERS else _BLANK for layer in layers
    ]
    return np.array(codes, np.int64)


@rule
def draw_screen(world: World, code: int, plane: np.ndarray) -> None:
    """Fill `plane[y, x]`."""
    plane.fill(code == _BUILDABLE)
    if code == _VISIBILITY or code == _PATHABLE:
        size = len(plane)
        for row in range(size):
            for column in range(size):
                x, y = view.screen_pixel_centre(world, column, row, size)
                seen = code == _VISIBILITY
                plane[row, column] = view.visibility(world, x, y) if seen else _is_free(world, x, y)
    elif code == _DENSITY_AA:
        for slot in range(world.slots_used):
            if view.is_on_screen(world, world.units[slot]):
                _add_coverage(world, world.units[slot], plane)
    elif code <= _DENSITY and (code != _SELECTED or shows_selection(world)):
        _draw_units(world, code, plane, False)


@rule
def draw_minimap(world: World, code: int, plane: np.ndarray) -> None:
    """Fill `plane[y, x]`."""
    plane.fill(0)
    size = len(plane)
    if code == _PLAYER_ID or code == _PLAYER_RELATIVE or code == _SELECTED:
        _draw_units(world, code, plane, True)
    elif code == _CAMERA:
        scale = size / MAP_SIZE
        left = math.floor((world.camera_x - view.HALF_SCREEN) * scale)
        top = math.floor((MAP_SIZE - world.camera_y - view.HALF_SCREEN) * scale)
        _draw_block(plane, (left, top, max(1, round(SCREEN_WIDTH * scale))), 1, True, False)
    elif code == _VISIBILITY or code == _PATHABLE or code == _BUILDABLE:
        for row in range(size):
            for column in range(size):
                x, y = view.minimap_pixel_centre(column, row, size)
                stored = _STORED_X[0] <= x < _STORED_X[1] and _STORED_Y[0] <= y < _STORED_Y[1]
                plane[row, column] = view.visibility(world, x, y) if code == _VISIBILITY else stored


@rule
def _is_free(world: World, x: float, y: float) -> bool:
    on_map = 0 <= x < MAP_SIZE and 0 <= y < MAP_SIZE
    return not on_map or world.cells[int(y), int(x)] == NOBODY


@rule
def _draw_units(world: World, code: int, plane: np.ndarray, minimap: bool) -> None:
    size = len(plane)
    for rank in range(DRAW_RANKS):
        for slot in range(world.slots_used):
            unit = world.units[slot]
            if KINDS[unit.kind].draw_rank == rank and view.is_visible(world, unit):
                stamp = (
                    view.minimap_stamp(unit, size)
                    if minimap
                    else view.screen_stamp(world, unit, size)
                )
                _draw_block(plane, stamp, _value(unit, code), minimap, code == _DENSITY)


@rule
def _draw_block(
    plane: np.ndarray, stamp: tuple[int, int, int], value: int, square: bool, add: bool
) -> None:
    left, top, width = stamp
    for row in range(max(0, top), min(len(plane), top + width)):
        for column in range(max(0, left), min(len(plane), left + width)):
            if square or view.in_disc(column - left, row - top, width):
                plane[row, column] = plane[row, column] + value if add else value


@rule
def _value(unit: Unit, code: int) -> int:
    data = KINDS[unit.kind]
    if code == _PLAYER_ID:
        return 1 if unit.side == OWN else 2 if unit.side == ENEMY else 16
    if code == _PLAYER_RELATIVE:
        return unit.side
    if code == _UNIT_TYPE:
        return data.type_id
    if code == _SELECTED:
        return int(unit.selected)
    if code == _HIT_POINTS:
        return max(1, int(unit.health))
    if code == _HIT_POINTS_RATIO:
        return int(255.0 * unit.health / data.health)
    if code == _BUFFS:
        return MINERALS_BUFF if unit.carrying == MINERALS else GAS_BUFF * (unit.carrying == GAS)
    if code == _ACTIVE:
        return int(unit.order_count + unit.queue_length > 0)
    if code == _BUILD_PROGRESS:
        return 0 if unit.finished else 255 * unit.progress // data.build_loops
    return 1


@rule
def _add_coverage(world: World, unit: Unit, plane: np.ndarray) -> None:
    """Count the sub-pixel centres inside the unit's true circle."""
    fine = len(plane) * _SUBPIXELS
    scale = fine / SCREEN_WIDTH
    u, v = view.to_screen(world, unit.x, unit.y)
    u, v, radius = u * scale, v * scale, KINDS[unit.kind].radius * scale
    for row in range(max(0, int(v - radius)), min(fine, int(v + radius) + 1)):
        for column in range(max(0, int(u - radius)), min(fine, int(u + radius) + 1)):
            if (column + 0.5 - u) ** 2 + (row + 0.5 - v) ** 2 <= radius * radius:
                plane[row // _SUBPIXELS, column // _SUBPIXELS] += 1
