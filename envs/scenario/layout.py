"""Checks that a scenario's units have somewhere to stand, without starting the simulator."""

import math

import numpy as np

from sc2a2c.envs.scenario.schema import Group, Scenario, ScenarioError
from sc2a2c.envs.sim.units.kinds import AIR, GEYSER, GROUND, PICKUP, REFINERY, TALL

Cells = tuple[slice, slice]  # rows and columns


def label_regions(walkable: np.ndarray) -> np.ndarray:
    """`[y, x]`: 0 for a wall, and a number of its own for each stretch of connected ground."""
    if walkable.all():
        return walkable.astype(np.int16)
    from scipy import ndimage  # slow to import, and few maps have walls

    return ndimage.label(walkable)[0].astype(np.int16)


def check_layout(scenario: Scenario) -> None:
    """Buildings come first, as in the simulator, and other units stand round them."""
    walkable = scenario.walkable
    regions, built_on = label_regions(walkable), np.full(walkable.shape, -1)
    # The share of each cell that is still free, in each layer.
    free = {layer: np.ones(walkable.shape) for layer in (TALL, AIR)}
    free |= {layer: walkable.astype(float) for layer in (GROUND, PICKUP)}
    for group in sorted(scenario.groups, key=lambda group: group.data.half_width == 0):
        room, touched = free[group.data.layer], np.zeros(walkable.shape, np.bool_)
        touched[_cells_of(group, scenario.size)] = True
        minds_walls = group.data.layer in (GROUND, PICKUP)
        if minds_walls and not walkable[touched].any():
            raise _refusal(group, f"{_place(group)} is in a wall")
        if group.packed and group.data.half_width and group.number == 1:
            footprint = _check_footprint(group, walkable, built_on)
            built_on[footprint], room[footprint] = group.kind, 0
            continue
        if group.packed:
            touched = regions == regions[touched] if minds_walls else np.ones_like(touched)
        needed, present = group.number * _area_of_one(group), room[touched].sum()
        if needed > present + 1e-9 and (group.number > 1 or group.data.half_width or present == 0):
            fitting = int(present / _area_of_one(group))
            raise _refusal(
                group,
                f"count = {group.number} cannot fit {_place(group)}, which has room for {fitting}",
            )
        room[touched] *= max(0.0, 1 - needed / present)


def _check_footprint(group: Group, walkable: np.ndarray, built_on: np.ndarray) -> Cells:
    across, up = float(group.data.half_width), float(group.data.half_height)
    left, bottom = math.floor(group.area[0] - across + 0.5), math.floor(group.area[1] - up + 0.5)
    cells = slice(bottom, bottom + int(2 * up)), slice(left, left + int(2 * across))
    what = f"{_place(group)}, its {2 * across:g} by {2 * up:g} cells"
    if min(left, bottom) < 0 or walkable[cells].size < 4 * across * up:
        raise _refusal(group, f"{what} reach outside the map")
    if not walkable[cells].all():
        raise _refusal(group, f"{what} reach into a wall")
    is_on_geyser = group.kind == REFINERY and (built_on[cells] == GEYSER).all()
    if (built_on[cells] >= 0).any() and not is_on_geyser:
        raise _refusal(group, f"{what} overlap those of an earlier entry")
    return cells


def _cells_of(group: Group, size: tuple[int, int]) -> Cells:
    """Those that its area touches: at least one."""
    left, bottom, right, top = group.area

    def span(low: float, high: float, limit: int) -> slice:
        first = min(int(low), limit - 1)
        return slice(first, max(first + 1, math.ceil(high)))

    return span(bottom, top, size[1]), span(left, right, size[0])


def _area_of_one(group: Group) -> float:
    data = group.data
    return float(4 * (data.half_width * data.half_height or data.radius**2))


def _place(group: Group) -> str:
    numbers = ", ".join(f"{value:g}" for value in group.area[: 2 if group.packed else 4])
    return f"{'at' if group.packed else 'within'} = [{numbers}]"


def _refusal(group: Group, cause: str) -> ScenarioError:
    return ScenarioError(f"{group.label}: {cause}")
