"""The colours and overlays that pictures and pages share."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

COLOURS = {
    "night": "#0d1117",
    "panel": "#161d27",
    "ground": "#364558",
    "high_ground": "#5d7a6a",
    "grid": "#43546b",
    "edge": "#6f84a1",
    "wall": "#7a6a58",
    "wall_edge": "#b5a48c",
    "shadow": "#1a222d",
    "text": "#e6edf3",
    "faint": "#9fadbd",
    "selected": "#7ee787",
    "order": "#6fb58a",
    "target": "#f2c14e",
    "shot": "#fff3c4",
    "opponents_click": "#ff7ad9",
    "click": "#ffffff",
    "heat": "#ffd21f",
    "healthy": "#56d364",
    "hurt": "#f0883e",
    "shield": "#8fd8ff",
    "energy": "#d28bff",
    "buff": "#ff9de2",
    "mineral": "#6fe3ff",
    "bar": "#2b5c9c",
    "value": "#58a6ff",
    "return": "#7ee787",
}
ARROW = [(1.0, 0.0), (-0.2, 0.75), (-0.2, -0.75)]  # a unit's move, to the right
SIDE_COLOURS = {OWN: "#4c9aff", NEUTRAL: "#9aa7b5", ENEMY: "#ff5f56"}
FOG_SHADES = (0.62, 0.33, 0.0)  # never seen, seen before, in sight
GRID = 2  # world units between the ground's lines

_HEAT_OPACITY = 0.8
_HEAT_BLUR = 1 / 70  # of the width
_MOST_HEAT_CELLS = 64
_TICKS = 4


def heat_opacity(heat: np.ndarray) -> np.ndarray:
    """How strongly to tint each cell of the probabilities `heat[y, x]`: the peak, always alike.

    A policy may put everything on one pixel, which only a slight blur makes large enough to see.
    """
    cuts = np.arange(0, len(heat), -(-len(heat) // _MOST_HEAT_CELLS))
    cells = np.add.reduceat(np.add.reduceat(heat, cuts, 0), cuts, 1)
    glow = gaussian_filter(cells, _HEAT_BLUR * len(cells))
    return _HEAT_OPACITY * np.sqrt(glow / max(glow.max(), 1e-30))


def ticks(low: float, high: float) -> list[float]:
    """A few round numbers for an axis, from at most `low` to at least `high`."""
    high = high if high - low > 1e-6 else low + 1
    rough = (high - low) / _TICKS
    power = 10 ** math.floor(math.log10(rough))
    gap = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [round(n * gap, 9) for n in range(math.floor(low / gap), math.ceil(high / gap) + 1)]
