"""Gives each army an orientation in which the map looks the same however its file is turned.

The game faces new units south, packs them from the south, and so on. Here "south" is to the right
of an army that looks at its foe, or to its left, so it favours neither army and no way of writing
the map.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sc2a2c.envs.scenario.schema import Box, Group, Scenario
from sc2a2c.envs.sim.movement.orientation import (
    FLIPS_X,
    FLIPS_Y,
    ORIENTATIONS,
    TRANSPOSES,
    UPRIGHT,
    from_world,
    to_world,
)
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

_DECIMALS = 4  # beyond which a reflection rounds
_ASKEW = 2.0, 1.0  # each orientation takes it somewhere else
_BY_IMAGE = {to_world(orientation, *_ASKEW): orientation for orientation in ORIENTATIONS}


def orientations_of(scenario: Scenario) -> dict[int, int]:
    """By side. One player has SMAC's battles as the game does, which is upright."""
    if scenario.is_smac_battle and not scenario.has_two_players:
        return {OWN: UPRIGHT, ENEMY: UPRIGHT}
    ours = _choose(scenario, OWN, list(ORIENTATIONS))
    if not scenario.has_enemies:
        return {OWN: ours, ENEMY: ours}
    # Where the map leaves a choice, the armies are each other's mirror image.
    mirrored = _BY_IMAGE[to_world(mirror_of(scenario), *to_world(ours, *_ASKEW))]
    others = [_BY_IMAGE[to_world(ours, *to_world(each, *_ASKEW))] for each in ORIENTATIONS]
    return {OWN: ours, ENEMY: _choose(scenario, ENEMY, [mirrored, *others])}


def side_near(scenario: Scenario, group: Group) -> int:
    """Whose orientation it has: a neutral group takes that of the nearer army."""
    if group.side != NEUTRAL:
        return group.side
    armies = (OWN, ENEMY) if scenario.has_enemies else (OWN,)
    place = _offset(scenario, group.area)
    return min(armies, key=lambda side: math.dist(place, _centre(scenario, side)))


def mirror_of(scenario: Scenario) -> int:
    """The flips of an exact mirror image, or else those that take an army to the other's half."""
    (x, y), (other_x, other_y) = _centre(scenario, OWN), _centre(scenario, ENEMY)
    return exact_mirror_of(scenario) or FLIPS_X * (x * other_x < -1) | FLIPS_Y * (y * other_y < -1)


def exact_mirror_of(scenario: Scenario) -> int:
    """The flips that give each army the other's map, or UPRIGHT if there are none."""
    (x, y), (other_x, other_y) = _centre(scenario, OWN), _centre(scenario, ENEMY)
    for flips in FLIPS_X, FLIPS_Y, FLIPS_X | FLIPS_Y:
        is_opposite = math.dist(to_world(flips, x, y), (other_x, other_y)) < 10**-_DECIMALS
        if is_opposite and _view(scenario, OWN, UPRIGHT) == _view(scenario, ENEMY, flips):
            return flips
    return UPRIGHT


def _choose(scenario: Scenario, side: int, choices: list[int]) -> int:
    """The first in which the foe is east, then north, and then the map comes first in some order.

    SMAC's battles go by the first of these alone, and so stay as near to the game's as they can.
    """
    (x, y), (foe_x, foe_y) = _centre(scenario, side), _centre(scenario, OWN + ENEMY - side)

    def behind(axis: int, orientation: int) -> float:
        return round(from_world(orientation, x - foe_x, y - foe_y)[axis], _DECIMALS)

    keys: list[Callable[[int], Any]] = [partial(behind, 0)]
    if not scenario.is_smac_battle:
        keys += [partial(behind, 1), partial(_view, scenario, side)]
    choices = list(dict.fromkeys(choices))
    for key in keys:
        if len(choices) > 1:
            least = min(values := list(map(key, choices)))
            choices = [each for each, value in zip(choices, values, strict=True) if value == least]
    return choices[0]


def _view(scenario: Scenario, side: int, orientation: int) -> tuple[Any, ...]:
    """The ground and the groups as that army has them, which can be compared and sorted."""
    ground = np.where(scenario.walkable, scenario.levels + 1, 0)
    ground = ground[:: -1 if orientation & FLIPS_Y else 1, :: -1 if orientation & FLIPS_X else 1]
    ground = ground.T if orientation & TRANSPOSES else ground
    groups, goals = [], []
    for group in scenario.groups:
        whose = 0 if group.side == side else 2 if group.side == NEUTRAL else 1
        groups.append((whose, group.kind, group.number, _box(scenario, orientation, group.area)))
        if isinstance(group.attack, tuple):
            goals.append((whose, _box(scenario, orientation, group.attack)))
    return ground.shape, sorted(groups), ground.tobytes(), sorted(goals)


def _box(scenario: Scenario, orientation: int, box: Box) -> tuple[float, ...]:
    """Its middle, from the map's, and its sides."""
    middle = from_world(orientation, *_offset(scenario, box))
    sides = map(abs, from_world(orientation, box[2] - box[0], box[3] - box[1]))
    return tuple(round(value, _DECIMALS) for value in (*middle, *sides))


def _offset(scenario: Scenario, box: Box) -> tuple[float, float]:
    """Of its middle, from the map's."""
    left, bottom, right, top = box
    return (left + right - scenario.size[0]) / 2, (bottom + top - scenario.size[1]) / 2


def _centre(scenario: Scenario, side: int) -> tuple[float, float]:
    """Of an army's groups, from the map's middle, which stands in for one that is not there."""
    places = [_offset(scenario, group.area) for group in scenario.groups if group.side == side]
    count = max(1, len(places))
    return sum(x for x, _ in places) / count, sum(y for _, y in places) / count
