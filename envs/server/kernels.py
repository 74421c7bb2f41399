"""Compiled helpers for looking at one game through a client's display."""

import numpy as np

from sc2a2c.envs.sim.jit import kernel
from sc2a2c.envs.sim.observation.display import Display, pixel_centre, to_pixels, use_display
from sc2a2c.envs.sim.observation.unit_list import write_player
from sc2a2c.envs.sim.observation.view import unit_at_pixel
from sc2a2c.envs.sim.state import NOBODY, World


@kernel
def begin_report(worlds: list[World], display: Display, player: np.ndarray) -> None:
    """Fills `player[11]`, and sets the screen that units are on or off."""
    use_display(worlds[0], display)
    write_player(worlds[0], player)


@kernel
def under_pixel(
    worlds: list[World], display: Display, on_minimap: bool, column: int, row: int
) -> tuple[int, float, float]:
    """The unit's slot, and the world point. The minimap never hits a unit."""
    world = worlds[0]
    use_display(world, display)
    x, y = pixel_centre(world.minimap if on_minimap else world.screen, column, row)
    return NOBODY if on_minimap else unit_at_pixel(world, column, row), x, y


@kernel
def nearest_pixel(
    worlds: list[World], display: Display, on_minimap: bool, x: float, y: float
) -> tuple[int, int]:
    use_display(worlds[0], display)
    view = worlds[0].minimap if on_minimap else worlds[0].screen
    u, v = to_pixels(view, x, y)
    return min(max(int(u), 0), view.columns - 1), min(max(int(v), 0), view.rows - 1)
