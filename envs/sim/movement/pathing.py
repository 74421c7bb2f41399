"""Finds the way round buildings, on the grid of build cells."""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.movement.geometry import FAR, crosses, distance_to, distance_to_edge, length
from sc2a2c.envs.sim.state import CELL_COUNT, MAP_SIZE, NOBODY, Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS

_UNREACHED = 30000
_STRAIGHT, _SLANTED = 10, 14
# A line may graze a building: the unit slides along it.
_GRAZE = 0.15
_WAYPOINT_REACHED = 0.3
_GOAL_MOVED = 0.75
# A cell whose centre is this near a building is beside it.
_BESIDE = 0.55


@rule
def next_waypoint(world: World, unit: Unit, x: float, y: float, goal: int) -> tuple[float, float]:
    """Where to head now, to get to a point or to the unit `goal` that stands there."""
    route = unit.route
    if (
        not route.planned
        or route.layout != world.layout
        or length(x - route.goal_x, y - route.goal_y) > _GOAL_MOVED
        or (
            not route.direct
            and distance_to(unit, route.waypoint_x, route.waypoint_y) < _WAYPOINT_REACHED
        )
    ):
        route.planned = route.direct = True
        route.layout, route.goal_x, route.goal_y = world.layout, x, y
        route.closest, route.stalled = FAR, 0
        if not _line_is_clear(world, unit, x, y, goal):
            _plan_detour(world, unit, goal)
    if route.direct:
        return x, y
    return route.waypoint_x, route.waypoint_y


@rule
def _line_is_clear(world: World, unit: Unit, x: float, y: float, goal: int) -> bool:
    margin = KINDS[unit.kind].radius - _GRAZE
    for index in range(world.structures.count):
        other = world.units[world.structures.slots[index]]
        covered = world.cells[int(other.y), int(other.x)] != other.slot  # a geyser, by its refinery
        if other.slot != goal and not covered and crosses(other, unit, x, y, margin):
            return False
    return True


@rule
def _centre(cell: int) -> tuple[float, float]:
    return cell % MAP_SIZE + 0.5, cell // MAP_SIZE + 0.5


@rule
def _is_open(world: World, column: int, row: int) -> bool:
    area = world.playable
    inside = area.left < column + 0.5 < area.right and area.bottom < row + 0.5 < area.top
    return inside and world.cells[row, column] == NOBODY


@rule
def _plan_detour(world: World, unit: Unit, goal: int) -> None:
    """Head for the farthest cell in plain view on the way to the best cell that can be reached."""
    parent = world.search.parent
    start = int(unit.y) * MAP_SIZE + int(unit.x)
    cell = _flood(world, unit, goal, start)
    if cell == start:
        return
    x, y = _centre(cell)
    while parent[cell] != start and not _line_is_clear(world, unit, x, y, NOBODY):
        cell = parent[cell]
        x, y = _centre(cell)
    unit.route.direct, unit.route.waypoint_x, unit.route.waypoint_y = False, x, y


@rule
def _flood(world: World, unit: Unit, goal: int, start: int) -> int:
    """Find the cheapest way to every cell; return the one nearest the goal, then the cheapest."""
    cost, parent, queue = world.search.cost, world.search.parent, world.search.queue
    cost.fill(_UNREACHED)
    cost[start], queue[0] = 0, start
    head, tail = 0, 1
    best, best_rank = start, FAR
    while head != tail:
        cell = queue[head]
        head = (head + 1) % CELL_COUNT
        rank = _shortfall(world, unit, goal, cell) * _UNREACHED + cost[cell]
        if rank < best_rank:
            best, best_rank = cell, rank
        column, row = cell % MAP_SIZE, cell // MAP_SIZE
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)):
            neighbour = cell + dy * MAP_SIZE + dx
            total = cost[cell] + (_SLANTED if dx != 0 and dy != 0 else _STRAIGHT)
            if total < cost[neighbour] and _can_step(world, column, row, dx, dy):
                cost[neighbour], parent[neighbour], queue[tail] = total, cell, neighbour
                tail = (tail + 1) % CELL_COUNT
    return best


@rule
def _can_step(world: World, column: int, row: int, dx: int, dy: int) -> bool:
    if not _is_open(world, column + dx, row + dy):
        return False
    if dx == 0 or dy == 0:
        return True
    return _is_open(world, column + dx, row) and _is_open(world, column, row + dy)


@rule
def _shortfall(world: World, unit: Unit, goal: int, cell: int) -> float:
    x, y = _centre(cell)
    if goal == NOBODY:
        return length(x - unit.route.goal_x, y - unit.route.goal_y)
    return max(0.0, distance_to_edge(world.units[goal], x, y) - _BESIDE)
