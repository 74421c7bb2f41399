"""Makes sure that a scenario plays the game that it says. Arrays are `[y, x]` bool."""

import functools
import math
import random

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sc2a2c.envs.scenario import layout
from sc2a2c.envs.scenario.layout import place_of, refusal, touched_by
from sc2a2c.envs.scenario.orientation import Orientations
from sc2a2c.envs.scenario.schema import Box, Group, Scenario, ScenarioError
from sc2a2c.envs.scenario.terrain import label_regions
from sc2a2c.envs.sim.movement.orientation import to_world
from sc2a2c.envs.sim.state import BORDER, MAX_GROUPS
from sc2a2c.envs.sim.units.kinds import KINDS, forms_of
from sc2a2c.envs.sim.units.lattice import LATTICE
from sc2a2c.envs.sim.units.traits import AIR, BLINK, GROUND, PICKUP, TALL
from sc2a2c.envs.spec import OWN

_TRIALS = 20  # of placing the buildings that stand at random


def home_of(scenario: Scenario) -> np.ndarray:
    """Where the agent's units can walk. Of the stretches in a group's box, the largest counts."""
    ground = scenario.walkable
    for group in filter(layout.is_placed_exactly, scenario.groups):
        ground[layout.footprint_of(group)] &= not group.data.invulnerable
    walkers = [group for group in scenario.groups if group.side == OWN and _walks(group)]
    if not walkers or any(_crosses_walls(scenario, group) for group in walkers):
        return ground
    regions, homes = label_regions(ground), []
    for group in walkers:
        sizes = np.bincount(regions[touched_by(group.area, scenario.size) & ground], minlength=1)
        homes.append(sizes.argmax())
    return ground & np.isin(regions, homes) if all(homes) else ground


def keeps_home(scenario: Scenario, group: Group, home: np.ndarray) -> bool:
    """Whether it stays out of the pockets in its box. A box that is mostly apart is meant so."""
    box = touched_by(group.area, scenario.size) & scenario.walkable
    if group.packed or group.data.layer not in (GROUND, PICKUP) or not home[box].any():
        return False
    return bool(group.data.layer == PICKUP or group.side == OWN or home[box].mean() > 0.5)


def place_of_marker(scenario: Scenario, box: Box) -> tuple[float, float]:
    """The middle of the box, or the nearest cell of it that the agent can get to."""
    left, bottom, right, top = box
    y, x = np.indices(scenario.size[::-1]) + 0.5
    inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    flies = any(group.side == OWN and group.data.layer == AIR for group in scenario.groups)
    can_be_reached = inside & (flies | home_of(scenario))
    if min(right - left, top - bottom) < 1 or not can_be_reached.any():
        raise ScenarioError(
            "[goal]: reach must be at least 1 wide and high, with ground that own units can get to"
        )
    middle = (left + right) / 2, (bottom + top) / 2
    if (can_be_reached == inside).all():
        return middle
    nearest = np.where(can_be_reached, np.hypot(x - middle[0], y - middle[1]), np.inf).argmin()
    return float(x.flat[nearest]), float(y.flat[nearest])


def check_playability(scenario: Scenario) -> None:
    home = home_of(scenario)
    for group in scenario.groups:
        _check_timing(scenario, group)
        _check_place(scenario, group, home)
    _check_goal(scenario)
    is_random = any(group.data.half_width and not group.packed for group in scenario.groups)
    for trial in range(_TRIALS if is_random else 1):
        _place_buildings(scenario, home, random.Random(trial))


def _walks(group: Group) -> bool:
    """Or makes units that do."""
    forms = [KINDS[kind] for kind in forms_of(group.kind)]
    return any(form.trains or (form.speed > 0 and form.layer != AIR) for form in forms)


def _crosses_walls(scenario: Scenario, group: Group) -> bool:
    blinks = group.data.ability == BLINK and scenario.has_ability(OWN, group.kind)
    return blinks or group.data.layer in (TALL, AIR)


def _check_timing(scenario: Scenario, group: Group) -> None:
    targets = [other for other in scenario.groups if other.is_to_be_cleared]
    has_waves = len({other.after for other in targets}) > 1 or any(o.every for o in targets)
    respawns = scenario.respawns and group.is_to_be_cleared
    if group.after >= scenario.seconds:
        raise refusal(group, f"after = {group.after:g} is not before the time limit")
    if group.every and respawns:
        raise refusal(
            group, 'with every, the map stays uncleared, so leave out cleared = "respawn"'
        )
    if group.grow and not (group.every or respawns or group.reinforces):
        raise refusal(group, "it comes only once, so it cannot grow: give it every")
    if group.reinforces and not (has_waves or (scenario.respawns and targets)):
        raise refusal(group, 'reinforcement needs waves: use cleared = "respawn", after or every')


def _check_place(scenario: Scenario, group: Group, home: np.ndarray) -> None:
    box = touched_by(group.area, scenario.size)
    if group.data.layer == PICKUP:
        if not any(other.side == OWN and _walks(other) for other in scenario.groups):
            raise refusal(group, "only units that walk can pick it up, and the agent has none")
        if not home[box].any():
            raise refusal(group, f"no own unit can walk to {place_of(group)}")
    if group.number > 1 and keeps_home(scenario, group, home):
        fitting = int(home[box].sum() / layout.area_of_one(group))
        if fitting < group.number:
            raise layout.too_many(group, fitting)


def _check_goal(scenario: Scenario) -> None:
    if scenario.goal.score and not (scenario.score.weights > 0).any():
        raise ScenarioError("[goal]: the score can never rise, as [score] has no positive weight")
    if not (box := scenario.goal.reach):
        return
    if len(scenario.groups) == MAX_GROUPS:
        raise ScenarioError(
            f"[goal]: reach takes one of the {MAX_GROUPS} entries, and none is left"
        )
    for group in (group for group in scenario.groups if group.side == OWN):
        # A packed group spreads round its point.
        margin = group.packed * (group.number > 1) * group.radius * (1 + group.number**0.5)
        if all(
            group.area[i] - margin <= box[i + 2] and box[i] <= group.area[i + 2] + margin
            for i in (0, 1)
        ):
            raise refusal(group, "it may start in the box that [goal] says to reach")
    if not any(g.side == OWN and (g.speed or _walks(g)) for g in scenario.groups):
        raise ScenarioError("[goal]: the agent has no unit that can move, and so reach the box")


def _place_buildings(scenario: Scenario, home: np.ndarray, chance: random.Random) -> None:
    """As the simulator might. Raises if one is left without a site, or a unit without ground."""
    # With the border round it, as a building may stick out of a map that has no walls.
    free = np.pad(scenario.walkable, BORDER, constant_values=scenario.walkable.all())
    regions = np.pad(label_regions(scenario.walkable), BORDER)
    buildings = [group for group in scenario.groups if group.data.half_width]
    for group in sorted(buildings, key=lambda group: not layout.is_placed_exactly(group)):
        if layout.is_placed_exactly(group):
            free[BORDER:, BORDER:][layout.footprint_of(group)] = False
            continue
        width, height = int(2 * group.data.half_width), int(2 * group.data.half_height)
        allowed = _box_of(scenario, group, home)
        if group.packed:
            allowed = regions == regions[allowed]
        for placed in range(group.number):
            sites = _sites(free, allowed, width, height)
            if not len(sites):
                raise refusal(
                    group,
                    f"{place_of(group)} may have {placed} free sites of {width} by {height} cells,"
                    f" and it needs {group.number}",
                )
            row, column = (
                _packed_site(scenario, group, sites) if group.packed else chance.choice(sites)
            )
            free[row : row + height, column : column + width] = False
    for group in scenario.groups:
        is_boxed = group.data.layer in (GROUND, PICKUP) and not (group.packed or group in buildings)
        if is_boxed and not (free & _box_of(scenario, group, home)).any():
            raise refusal(group, f"buildings may cover all of {place_of(group)}")


def _packed_site(scenario: Scenario, group: Group, sites: list[list[int]]) -> list[int]:
    """The first on the simulator's lattice, or else the nearest."""
    first = [cells.start + BORDER for cells in layout.footprint_of(group)]
    known = set(map(tuple, sites))
    steps = to_world(Orientations(scenario).of(group), *LATTICE.T)
    lattice = (first + np.transpose(steps[::-1]) * np.int64(2 * group.data.half_width)).tolist()
    corner = (
        np.subtract(group.area[1::-1], (group.data.half_height, group.data.half_width)) + BORDER
    )
    nearest = min(sites, key=functools.partial(math.dist, corner))
    return next((site for site in lattice if tuple(site) in known), nearest)


def _box_of(scenario: Scenario, group: Group, home: np.ndarray) -> np.ndarray:
    box = touched_by(group.area, scenario.size)
    return np.pad(box & home if keeps_home(scenario, group, home) else box, BORDER)


def _sites(free: np.ndarray, allowed: np.ndarray, width: int, height: int) -> list[list[int]]:
    """The bottom left cells of the free footprints that have their middle on an allowed cell."""
    if height > len(free) or width > free.shape[1]:
        return []
    is_free = sliding_window_view(free, (height, width)).all((2, 3))
    middles = sliding_window_view(allowed, (height, width))
    middles = middles[..., (height - 1) // 2 : height // 2 + 1, (width - 1) // 2 : width // 2 + 1]
    return np.argwhere(is_free & middles.any((2, 3))).tolist()
