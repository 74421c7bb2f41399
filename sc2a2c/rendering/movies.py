"""PNG, GIF and MP4. A long episode is sped up to fit."""

import io
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from sc2a2c.rendering.painter import WIDTH, Painter
from sc2a2c.rendering.storyboard import Storyboard

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_SPEED = 4  # times the game's clock
_GIF_RATE, _MOST_GIF_FRAMES, _GIF_WIDTH = 20, 600, 800
_MP4_RATE, _MOST_MP4_FRAMES = 30, 1800
_PALETTE_SAMPLES = 5
_LAST_SECONDS = 2  # for which the last frame stays, so that it can be read


def to_png(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def to_gif(
    board: Storyboard, analysis: "Analysis | None", width: int = _GIF_WIDTH, rate: int = _GIF_RATE
) -> bytes:
    painter, times = Painter(board, width, analysis), _times(board, rate, _MOST_GIF_FRAMES)
    # One palette for all the frames, so that only what moves is stored again.
    samples = map(painter.paint, times[:: -max(1, len(times) // _PALETTE_SAMPLES)])
    palette = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples])).quantize(
        255, Image.Quantize.MAXCOVERAGE
    )
    frames = (
        image.quantize(palette=palette, dither=Image.Dither.NONE)
        for image in map(painter.paint, times)
    )
    file = io.BytesIO()
    durations = [1000 // rate] * (len(times) - 1) + [1000 * _LAST_SECONDS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
    return file.getvalue()


def to_mp4(board: Storyboard, analysis: "Analysis | None") -> bytes:
    import imageio_ffmpeg  # an extra

    painter = Painter(board, WIDTH, analysis)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "replay.mp4")
        options = {"fps": _MP4_RATE, "quality": 7, "output_params": ["-preset", "veryfast"]}
        writer = imageio_ffmpeg.write_frames(str(path), painter.size, **options)
        writer.send(None)
        for image in map(painter.paint, _times(board, _MP4_RATE, _MOST_MP4_FRAMES)):
            writer.send(pixels := image.tobytes())
        for _ in range(_LAST_SECONDS * _MP4_RATE):
            writer.send(pixels)
        writer.close()
        return path.read_bytes()


def _times(board: Storyboard, rate: int, most: int) -> np.ndarray:
    """In steps."""
    count = min(most, max(2, round(board.scenes[-1].seconds / _SPEED * rate)))
    return np.linspace(0, len(board.scenes) - 1, count)
