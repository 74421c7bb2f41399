"""Checks that a scenario's units have somewhere to stand, without starting the simulator."""

import math

import numpy as np

from sc2a2c.envs.scenario.schema import Box, Group, Scenario, ScenarioError
from sc2a2c.envs.scenario.terrain import label_regions
from sc2a2c.envs.sim.units.kinds import GEYSER, REFINERY
from sc2a2c.envs.sim.units.traits import AIR, GROUND, PICKUP, TALL

Cells = tuple[slice, slice]  # rows and columns


def check_layout(scenario: Scenario) -> None:
    """Groups that come at different times need not fit side by side, unless they are buildings."""
    for time in {group.after for group in scenario.groups}:
        present = [g for g in scenario.groups if g.after == time or g.data.half_width]
        _check_room(scenario, present)


def _check_room(scenario: Scenario, groups: list[Group]) -> None:
    """Buildings come first, as in the simulator, and other units stand round them."""
    walkable = scenario.walkable
    regions, built_on = label_regions(walkable), np.full(walkable.shape, -1)
    # The share of each cell that is still free, in each layer.
    free = {layer: np.ones(walkable.shape) for layer in (TALL, AIR)}
    free |= {layer: walkable.astype(float) for layer in (GROUND, PICKUP)}
    for group in sorted(groups, key=lambda group: group.data.half_width == 0):
        room, touched = free[group.data.layer], touched_by(group.area, scenario.size)
        minds_walls = group.data.layer in (GROUND, PICKUP)
        if minds_walls and not walkable[touched].any():
            obstacle = "on a cliff's edge" if scenario.levels[touched].any() else "in a wall"
            raise refusal(group, f"{place_of(group)} is {obstacle}")
        if is_placed_exactly(group):
            footprint = _check_footprint(group, walkable, built_on)
            built_on[footprint], room[footprint] = group.kind, 0
            continue
        if group.packed:
            touched = regions == regions[touched] if minds_walls else np.ones_like(touched)
        needed, present = group.number * area_of_one(group), room[touched].sum()
        if needed > present + 1e-9 and (group.number > 1 or group.data.half_width or present == 0):
            raise too_many(group, int(present / area_of_one(group)))
        room[touched] *= max(0.0, 1 - needed / present)


def is_placed_exactly(group: Group) -> bool:
    """It is one building, on the cells of `footprint_of`."""
    return bool(group.packed and group.data.half_width and group.number == 1)


def footprint_of(group: Group) -> Cells:
    across, up = float(group.data.half_width), float(group.data.half_height)
    left, bottom = math.floor(group.area[0] - across + 0.5), math.floor(group.area[1] - up + 0.5)
    return slice(bottom, bottom + int(2 * up)), slice(left, left + int(2 * across))


def area_as_placed(group: Group) -> Box:
    """A building moves onto whole cells, and from a border always up or to the right."""
    if not (group.packed and group.data.half_width):
        return group.area
    y, x = ((cells.start + cells.stop) / 2 for cells in footprint_of(group))
    return x, y, x, y


def _check_footprint(group: Group, walkable: np.ndarray, built_on: np.ndarray) -> Cells:
    across, up = float(group.data.half_width), float(group.data.half_height)
    cells = footprint_of(group)
    what = f"{place_of(group)}, its {2 * across:g} by {2 * up:g} cells"
    if min(cells[0].start, cells[1].start) < 0 or walkable[cells].size < 4 * across * up:
        raise refusal(group, f"{what} reach outside the map")
    if not walkable[cells].all():
        raise refusal(group, f"{what} reach into a wall or a cliff")
    is_on_geyser = group.kind == REFINERY and (built_on[cells] == GEYSER).all()
    if (built_on[cells] >= 0).any() and not is_on_geyser:
        raise refusal(group, f"{what} overlap those of an earlier entry")
    return cells


def touched_by(box: Box, size: tuple[int, int]) -> np.ndarray:
    """`[y, x]` bool: the cells that it touches, and at least one."""
    left, bottom, right, top = box

    def span(low: float, high: float, limit: int) -> slice:
        first = min(int(low), limit - 1)
        return slice(first, max(first + 1, math.ceil(high)))

    cells = np.zeros(size[::-1], np.bool_)
    cells[span(bottom, top, size[1]), span(left, right, size[0])] = True
    return cells


def area_of_one(group: Group) -> float:
    data = group.data
    return float(4 * (data.half_width * data.half_height or group.radius**2))


def place_of(group: Group) -> str:
    numbers = ", ".join(f"{value:g}" for value in group.area[: 2 if group.packed else 4])
    return f"{'at' if group.packed else 'within'} = [{numbers}]"


def refusal(group: Group, cause: str) -> ScenarioError:
    return ScenarioError(f"{group.label}: {cause}")


def too_many(group: Group, fitting: int) -> ScenarioError:
    return refusal(
        group, f"count = {group.number} cannot fit {place_of(group)}, which has room for {fitting}"
    )
