"""Draws a simulated game as it stands, without a replay."""

from PIL import Image

from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.rendering.movies import to_png
from sc2a2c.rendering.painter import WIDTH, Painter
from sc2a2c.rendering.storyboard import storyboard_of_frames
from sc2a2c.replays.frame_recorder import SimFrameRecorder

FOG_SIZE = 64


def paint_game(game: Game, width: int = WIDTH) -> Image.Image:
    (recorder := SimFrameRecorder(game)).add_frame()
    board = storyboard_of_frames(frames := recorder.finish(), game.map.name, "simulator", 1)
    hides = game.map.fog or game.world["has_high_ground"]
    board = board._replace(fog=frames.visibility if hides else None)
    score, seconds = game.score, game.loop / SECOND
    board.scenes[0] = board.scenes[0]._replace(score=score, seconds=seconds)
    return Painter(board, width).paint(0)


def start_as_png(game_map: str | Scenario, seed: int = 0) -> bytes:
    """The first frame of an episode of a map, given by name or as a `Scenario`."""
    return to_png(paint_game(Game(game_map, seed, 1, FOG_SIZE)))
