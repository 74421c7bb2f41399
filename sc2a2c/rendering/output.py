"""Draws a replay into the kind of file that a name asks for."""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sc2a2c.errors import UserError
from sc2a2c.rendering.movies import to_gif, to_mp4, to_png
from sc2a2c.rendering.page import to_html
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import Storyboard, storyboard_of
from sc2a2c.replays.file import Replay
from sc2a2c.replays.layers import stored_layers
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_output

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_MOVIES: dict[str, Callable[..., bytes]] = {".gif": to_gif, ".mp4": to_mp4}
_PAGE, _STILL = ".html", ".png"


def check_picture_path(path: Path) -> None:
    """Refuses now what would otherwise fail only after the episode has been played."""
    suffix = _suffix(path)
    if suffix not in (*_MOVIES, _PAGE, _STILL, ""):
        raise UserError(
            f"--render takes a name that ends in {', '.join(_MOVIES)}, {_PAGE} or {_STILL}, or a"
            f" folder for PNG frames, not {path.name!r}"
        )
    if suffix == ".mp4" and not importlib.util.find_spec("imageio_ffmpeg"):
        raise UserError("an MP4 needs imageio-ffmpeg: pip install imageio-ffmpeg")
    if not suffix and any(path.glob("frame-*.png")):
        raise UserError(f"{path} holds frames already: delete them, or choose another folder")


def render_replay(
    replay: Replay, path: Path, analysis: "Analysis | None" = None, step: int | None = None
) -> None:
    """`step` picks the moment of a still. By default that is the middle of the episode."""
    check_picture_path(path)
    board, suffix = storyboard_of(replay), _suffix(path)
    last = len(board.scenes) - 1
    if step is not None and (suffix != _STILL or not 0 <= step <= last):
        raise UserError(f"--step takes a step from 0 to {last}, for a --render that ends in .png")
    if suffix == _STILL:
        picture = Painter(board, analysis=analysis).paint(last // 2 if step is None else step)
        write_output(path, to_png(picture))
    elif suffix == _PAGE:
        layers = analysis.layers if analysis else stored_layers(replay)
        write_output(path, to_html(board, analysis, layers))
    elif suffix:
        write_output(path, _MOVIES[suffix](board, analysis))
    else:
        _write_frames(board, analysis, path)
    notify(f"Wrote {path}")


def _suffix(path: Path) -> str:
    """Empty for a folder."""
    return "" if path.is_dir() else path.suffix.lower()


def _write_frames(board: Storyboard, analysis: "Analysis | None", folder: Path) -> None:
    painter = Painter(board, analysis=analysis)
    notify(f"Drawing {len(board.scenes):,} frames.")
    for step in range(len(board.scenes)):
        write_output(folder / f"frame-{step:05d}.png", to_png(painter.paint(step)))
