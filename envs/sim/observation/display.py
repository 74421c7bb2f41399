"""How the screen and the minimap are laid over the world."""

from typing import NamedTuple

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import Projection, World
from sc2a2c.envs.spec import SCREEN_WIDTH


class Display(NamedTuple):
    """Our agents have a square one, `Display.square`. A pysc2 program may ask for any."""

    screen_columns: int
    screen_rows: int
    minimap_columns: int
    minimap_rows: int
    camera_width: float = SCREEN_WIDTH  # world units
    crop: bool = False  # the minimap shows the playable area alone
    cheats: bool = False  # the minimap has its `unit_type` layer

    @staticmethod
    def square(resolution: int) -> "Display":
        return Display(resolution, resolution, resolution, resolution)


@rule
def use_display(world: World, display: Display) -> None:
    """Call it before drawing or clicking, as the screen follows the camera."""
    width = display.camera_width
    height = width * display.screen_rows / display.screen_columns
    left, top = world.camera_x - width / 2, world.camera_y + height / 2
    _project(world.screen, display.screen_columns, display.screen_rows, left, top, width, height)
    area, left, top = world.playable, 0.0, float(world.map_size)
    span = top
    if display.crop:
        left, top, span = area.left, area.top, max(area.right - area.left, area.top - area.bottom)
    _project(world.minimap, display.minimap_columns, display.minimap_rows, left, top, span, span)


@rule
def _project(
    view: Projection, columns: int, rows: int, left: float, top: float, width: float, height: float
) -> None:
    view.columns, view.rows = columns, rows
    view.left, view.top, view.width, view.height = left, top, width, height


@rule
def pixel_centre(view: Projection, column: int, row: int) -> tuple[float, float]:
    """In world coordinates."""
    x = view.left + (column + 0.5) * (view.width / view.columns)
    return x, view.top - (row + 0.5) * (view.height / view.rows)


@rule
def to_pixels(view: Projection, x: float, y: float) -> tuple[float, float]:
    """From world coordinates, and not yet rounded."""
    return (x - view.left) * (view.columns / view.width), (view.top - y) * (view.rows / view.height)
