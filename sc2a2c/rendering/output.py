"""Draws a replay into the kind of file that a name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from sc2a2c.errors import UserError
from sc2a2c.rendering.movies import to_gif, to_mp4
from sc2a2c.rendering.page import to_html
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.file import Replay
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_output

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_FORMATS = (".gif", ".mp4", ".html")


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"--render takes a name that ends in {', '.join(_FORMATS)}")


def render_replay(replay: Replay, path: Path, analysis: "Analysis | None" = None) -> None:
    board, suffix = storyboard_of(replay), path.suffix.lower()
    if suffix == ".html":
        write_output(path, to_html(board, analysis))
    else:
        heat = analysis.heat if analysis else None
        write_output(path, (to_gif if suffix == ".gif" else to_mp4)(board, heat))
    notify(f"Wrote {path}")
