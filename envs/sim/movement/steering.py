"""Steering round the units ahead, before touching them."""

import math

from sc2a2c.envs.sim import guesses as guess
from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.contact import shares_space, stands_firm, stands_on_goal
from sc2a2c.envs.sim.movement.geometry import FAR, length
from sc2a2c.envs.sim.movement.neighbours import MOBILE_UNITS, units_near
from sc2a2c.envs.sim.movement.orientation import handedness
from sc2a2c.envs.sim.movement.terrain import is_blocked
from sc2a2c.envs.sim.state import MOVE, NOBODY, Obstacle, Unit, World

_LONGEST_WALL = 3  # units
_DEAD_END = 10.0  # outweighs any turn


@rule
def steer(
    world: World, unit: Unit, dx: float, dy: float, goal: int, remaining: float
) -> tuple[float, float]:
    """From the direction of its goal, the one to take. Both have length 1."""
    route = unit.route
    if world.loop >= route.steered_until:
        _find_obstacles(world, unit, dx, dy, goal)
        _choose_detour(world, unit, dx, dy, remaining)
        route.steered_until = world.loop + _loops_to_hold(world, unit)
    return (route.detour_x, route.detour_y) if route.has_detour else (dx, dy)


@rule
def _loops_to_hold(world: World, unit: Unit) -> int:
    """It saves time to look less often where little changes: in the open, and in a jam."""
    is_rounding = unit.route.has_detour and world.obstacle_count <= _LONGEST_WALL
    is_setting_off = unit.ordered_at == world.loop  # its neighbours may not have turned yet
    return 1 if is_rounding or is_setting_off else 2 + world.obstacle_count // (2 * _LONGEST_WALL)


@rule
def _find_obstacles(world: World, unit: Unit, dx: float, dy: float, goal: int) -> None:
    """Of the units ahead, the enemies, and the friends that stand firm or come toward it."""
    look, graze = unit.radius + world.guesses[guess.LOOK_AHEAD], world.guesses[guess.GRAZE]
    near, count = units_near(world, MOBILE_UNITS, unit.x, unit.y, look), 0
    for index in range(near.count):
        other, obstacle = world.units[near.slots[index]], world.obstacles[count]
        x, y = other.x - unit.x, other.y - unit.y
        obstacle.x, obstacle.y, obstacle.radius = x, y, unit.radius + other.radius - graze
        is_ahead = (x * dx + y * dy > 0) & (x * x + y * y <= (look + other.radius) ** 2)
        is_goal = stands_on_goal(other, unit, graze) if goal == NOBODY else other.slot == goal
        is_firm = stands_firm(other, unit) | _is_oncoming(world, other, dx, dy)
        count += is_ahead & is_firm & shares_space(unit, other) & (not is_goal)
    world.obstacle_count = count


@rule
def _is_oncoming(world: World, other: Unit, dx: float, dy: float) -> bool:
    order = other.orders[0]
    if order.kind == MOVE and world.guesses[guess.KNOWS_ORDERS] > guess.YES:
        return (order.x - other.x) * dx + (order.y - other.y) * dy < 0
    return other.walking & (other.facing_x * dx + other.facing_y * dy < 0)


@rule
def _choose_detour(world: World, unit: Unit, dx: float, dy: float, remaining: float) -> None:
    """Obstacles that leave no gap make one wall, and the unit heads for its nearer end."""
    route, first, first_at = unit.route, 0, FAR
    for index in range(world.obstacle_count):
        meets_at = _meets_at(world.obstacles[index], dx, dy)
        first, first_at = (index if meets_at < first_at else first), min(meets_at, first_at)
    route.has_detour = first_at < remaining
    if not route.has_detour:
        return
    best, left = -FAR, handedness(unit.orientation)
    longest, persistence = _LONGEST_WALL, world.guesses[guess.PERSISTENCE]
    if unit.target != NOBODY:
        longest = round(world.guesses[guess.CHASE_WALL])
        persistence = world.guesses[guess.CHASE_PERSISTENCE]
    for side in (left, -left):
        end, x, y = _end_of_wall(world, first, side, longest)
        onward = x * unit.facing_x + y * unit.facing_y
        merit = x * dx + y * dy + persistence * onward
        merit -= _DEAD_END * _is_dead_end(world, unit, world.obstacles[end], side * x, side * y)
        if merit > best:
            route.detour_x, route.detour_y, best = x, y, merit


@rule
def _meets_at(obstacle: Obstacle, dx: float, dy: float) -> float:
    """How far a walker can go in a direction before it meets the obstacle. FAR if it passes."""
    ahead, aside = obstacle.x * dx + obstacle.y * dy, obstacle.y * dx - obstacle.x * dy
    squared = obstacle.radius**2 - aside * aside
    distance = ahead - math.sqrt(abs(squared))
    return distance if (ahead > 0) & (squared > 0) else FAR


@rule
def _end_of_wall(world: World, last: int, side: float, longest: int) -> tuple[int, float, float]:
    """From one obstacle on, the last to the left (`side` 1) or right (-1), and the way past it."""
    x = y = 0.0
    for links_left in range(longest - 1, -1, -1):
        end = world.obstacles[last]
        berth = side * (end.radius + world.guesses[guess.CLEARANCE]) / length(end.x, end.y)
        x, y = end.x - berth * end.y, end.y + berth * end.x
        scale, next_at = 1 / length(x, y), FAR
        x, y = x * scale, y * scale
        for index in range(world.obstacle_count if links_left else 0):
            other = world.obstacles[index]
            is_beyond = side * (other.y * end.x - other.x * end.y) > 1e-4
            meets_at = max(_meets_at(other, x, y), -FAR if is_beyond else FAR)
            last, next_at = (index if meets_at < next_at else last), min(meets_at, next_at)
        if next_at == FAR:
            break
    return last, x, y


@rule
def _is_dead_end(world: World, unit: Unit, end: Obstacle, dx: float, dy: float) -> bool:
    """Whether the ground is blocked where it would pass, to the left of this direction."""
    x, y = unit.x + end.x - dy * end.radius, unit.y + end.y + dx * end.radius
    return is_blocked(world, unit, x, y)
