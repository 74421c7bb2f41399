"""Which way an army takes for south, wherever a rule has to pick a direction or break a tie.

An orientation is one of a square's eight turns and reflections, as three bits. The game has only
UPRIGHT. A scenario gives each army its own: see scenario/orientation.py.
"""

import math

from sc2a2c.envs.sim.jit import rule

UPRIGHT, FLIPS_X, FLIPS_Y, TRANSPOSES = 0, 1, 2, 4
ORIENTATIONS = range(8)
_HAIR = 1e-5


@rule
def to_world(orientation: int, x: float, y: float) -> tuple[float, float]:
    """An offset in the army's terms, as the map has it."""
    if orientation & TRANSPOSES:
        x, y = y, x
    return -x if orientation & FLIPS_X else x, -y if orientation & FLIPS_Y else y


@rule
def from_world(orientation: int, x: float, y: float) -> tuple[float, float]:
    x, y = -x if orientation & FLIPS_X else x, -y if orientation & FLIPS_Y else y
    return (y, x) if orientation & TRANSPOSES else (x, y)


@rule
def handedness(orientation: int) -> float:
    """1 if what the army takes for anticlockwise is so, and -1 in a mirror image."""
    return -1.0 if (orientation ^ orientation >> 1 ^ orientation >> 2) & 1 else 1.0


@rule
def south_of(orientation: int) -> float:
    """As an angle."""
    x, y = to_world(orientation, 0.0, -1.0)
    return math.atan2(y, x)


@rule
def cell_at(orientation: int, x: float, y: float) -> tuple[int, int]:
    """Its column and row. A point on a border is in the cell to the army's north or east."""
    across, up = orientation & FLIPS_X != 0, orientation & FLIPS_Y != 0
    return int(x - _HAIR * across), int(y - _HAIR * up)
