"""Who sees whom, and who is within whose reach."""

import math

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.rng import scramble
from sc2a2c.envs.sim.state import NOBODY, World
from sc2a2c.envs.smac.records import Member, Rules

_TINY = 1e-7
_FIRST_KEY = 2**20  # past those of the simulator's own draws


@rule
def apart(unit: Member, other: Member) -> float:
    return math.sqrt((other.x - unit.x) ** 2 + (other.y - unit.y) ** 2)


@rule
def sees(unit: Member, other: Member, distance: float, rules: Rules) -> bool:
    if rules.conic_fov:
        return distance <= unit.sight and _is_in_cone(unit, other, rules)
    return distance < unit.sight


@rule
def reaches(unit: Member, other: Member, rules: Rules) -> bool:
    """A pick-up can be walked to as soon as it is seen."""
    if other.is_pickup:
        return apart(unit, other) < unit.sight
    is_near = apart(unit, other) <= unit.reach
    return is_near and (not rules.conic_fov or _is_in_cone(unit, other, rules))


@rule
def _is_in_cone(unit: Member, other: Member, rules: Rules) -> bool:
    """As smacv2 decides it, which is a true cone only for a unit that looks east."""
    across, gaze_x = other.x - unit.x, math.cos(unit.fov_angle)
    if across > 0:
        across, gaze_x = max(across, _TINY), max(gaze_x, _TINY)
    else:
        across, gaze_x = min(across, -_TINY), min(gaze_x, -_TINY)
    angle = math.atan((other.y - unit.y) / across) - math.atan(math.sin(unit.fov_angle) / gaze_x)
    return abs(angle) < math.pi / rules.num_fov_actions


@rule
def spot_enemies(world: World, members: list[Member], rules: Rules, out: np.ndarray) -> None:
    """Fills `out[A, E]`: the first to see an enemy may observe it, and each other ally by chance.

    The chances are drawn again once that first one has died.
    """
    for index in range(rules.enemies):
        enemy = members[rules.allies + index]
        if enemy.spotter != NOBODY and members[enemy.spotter].alive:
            continue
        enemy.spotter, luckiest = NOBODY, 1.0
        for agent in range(rules.allies):
            ally, key = members[agent], _FIRST_KEY + 2 * (index * rules.allies + agent)
            out[agent, index] = _uniform(world, key) < rules.prob_obs_enemy
            luck = _uniform(world, key + 1)
            if ally.alive and luck < luckiest and sees(ally, enemy, apart(ally, enemy), rules):
                enemy.spotter, luckiest = agent, luck
        if enemy.spotter != NOBODY:
            out[enemy.spotter, index] = True


@rule
def _uniform(world: World, key: int) -> float:
    return (scramble(world, key) & (2**53 - 1)) / 2**53
