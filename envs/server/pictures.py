"""The RGB screen and minimap: flat pictures from above, coloured in from feature layers."""

import numpy as np

from sc2a2c.envs.server.game import Game, View
from sc2a2c.envs.sim.observation.display import Display
from sc2a2c.envs.sim.observation.layers import height_byte
from sc2a2c.envs.sim.state import LOW
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN
from sc2a2c.envs.tables import make_spec

_SHARED = ("buildable", "height_map", "visibility_map", "player_relative")
_SCREEN = (*_SHARED, "unit_type", "unit_hit_points_ratio", "selected")
_MINIMAP = (*_SHARED, "camera")
_GROUNDS = np.array([(28, 26, 24), (88, 84, 68)])  # unwalkable, and open
_LIGHT_A_HEIGHT = 3  # for each step of the height's byte
_SIGHT_SHADES = np.array([0.3, 0.6, 1.0])
_SIDES = np.zeros((ENEMY + 1, 3))
_SIDES[[OWN, NEUTRAL, ENEMY]] = (40, 90, 230), (60, 200, 210), (220, 40, 35)
_TYPE_TINTS = np.array([37, 59, 83])  # each channel's stride, so that no two types look alike
_SELECTED, _FRAME = (60, 255, 60), (255, 255, 255)


class Camera:
    def __init__(self, game: Game, display: Display) -> None:
        spec = make_spec(
            resolution=1, unit_list=False, screen_layers=_SCREEN, minimap_layers=_MINIMAP
        )
        self._game, self._view = game, View(spec, display)

    def take_pictures(self) -> tuple[np.ndarray, np.ndarray]:
        """The screen and the minimap, each `[y, x, 3]` uint8."""
        seen = self._game.look(self._view)
        *shared, types, life, selected = seen.screen[0]
        screen, is_unit = _paint(*shared), types > 0
        tint = types[is_unit, None] * _TYPE_TINTS % 97 - 48
        screen[is_unit] = (screen[is_unit] + tint) * (0.55 + 0.45 * life[is_unit, None] / 255)
        screen[_rim(selected > 0)] = _SELECTED
        *shared, camera = seen.minimap[0]
        minimap = _paint(*shared)
        minimap[_rim(camera > 0)] = _FRAME
        return screen.clip(0, 255).astype(np.uint8), minimap.clip(0, 255).astype(np.uint8)


def _paint(
    ground: np.ndarray, heights: np.ndarray, sight: np.ndarray, sides: np.ndarray
) -> np.ndarray:
    light = _LIGHT_A_HEIGHT * (heights - height_byte(LOW)).clip(min=0)
    picture = (_GROUNDS[ground] + light[..., None]) * _SIGHT_SHADES[sight, None]
    return np.where(sides[..., None] > 0, _SIDES[sides], picture)


def _rim(marked: np.ndarray) -> np.ndarray:
    """The pixels just outside."""
    padded = np.pad(marked, 1)
    return (padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]) & ~marked
