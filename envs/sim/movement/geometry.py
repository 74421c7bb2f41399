"""Distances between discs and footprints. A footprint is a box with its corners cut."""

import math

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import Unit, World
from sc2a2c.envs.sim.units.kinds import KINDS

DIAGONAL = math.sqrt(0.5)
FAR = 1e9


@rule
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@rule
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@rule
def distance_to(unit: Unit, x: float, y: float) -> float:
    return length(x - unit.x, y - unit.y)


@rule
def rotate(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    return x * cosine - y * sine, x * sine + y * cosine


@rule
def into_playable(world: World, x: float, y: float, margin: float) -> tuple[float, float]:
    area, margin = world.playable, margin + world.edge_margin
    return (
        clamp(x, area.left + margin, area.right - margin),
        clamp(y, area.bottom + margin, area.top - margin),
    )


@rule
def is_structure(unit: Unit) -> bool:
    """It has a footprint."""
    return unit.top_speed == 0 and KINDS[unit.kind].half_width > 0


@rule
def nearest_face(kind: int, dx: float, dy: float) -> tuple[float, float, float]:
    """How far an offset from a footprint's centre lies outside it, and the way out."""
    data = KINDS[kind]
    across, up = abs(dx) - data.half_width, abs(dy) - data.half_height
    corner = (across + up + data.corner_cut) * DIAGONAL
    sign_x, sign_y = math.copysign(1.0, dx), math.copysign(1.0, dy)
    if corner > across and corner > up:
        return corner, sign_x * DIAGONAL, sign_y * DIAGONAL
    if across > up:
        return across, sign_x, 0.0
    return up, 0.0, sign_y


@rule
def distance_to_edge(unit: Unit, x: float, y: float) -> float:
    if is_structure(unit):
        return nearest_face(unit.kind, x - unit.x, y - unit.y)[0]
    return distance_to(unit, x, y) - unit.radius


@rule
def gap(mover: Unit, other: Unit) -> float:
    """From edge to edge."""
    return distance_to_edge(other, mover.x, mover.y) - mover.radius


@rule
def crosses(structure: Unit, mover: Unit, x: float, y: float, margin: float) -> bool:
    """Whether the line from a mobile unit to a point comes within `margin` of a footprint."""
    data = KINDS[structure.kind]
    corner = (data.half_width + data.half_height - data.corner_cut) * DIAGONAL
    enter, leave = 0.0, 1.0
    for normal_x, normal_y, half in (
        (1.0, 0.0, data.half_width + margin),
        (0.0, 1.0, data.half_height + margin),
        (DIAGONAL, DIAGONAL, corner + margin),
        (DIAGONAL, -DIAGONAL, corner + margin),
    ):
        start = (mover.x - structure.x) * normal_x + (mover.y - structure.y) * normal_y
        travel = (x - mover.x) * normal_x + (y - mover.y) * normal_y
        if abs(travel) < 1e-9:
            travel = 1e-9
        first, second = (-half - start) / travel, (half - start) / travel
        enter, leave = max(enter, min(first, second)), min(leave, max(first, second))
        if enter >= leave:
            return False
    return True
