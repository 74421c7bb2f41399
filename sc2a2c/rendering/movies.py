"""GIF and MP4. A long episode is sped up to fit."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from sc2a2c.errors import UserError
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import Storyboard

_SPEED = 4  # times the game's clock
_GIF_RATE, _MOST_GIF_FRAMES, _GIF_WIDTH = 20, 600, 640
_MP4_RATE, _MOST_MP4_FRAMES, _MP4_WIDTH = 30, 1800, 960
_PALETTE_SAMPLES = 5


def to_gif(
    board: Storyboard, heat: np.ndarray | None, width: int = _GIF_WIDTH, rate: int = _GIF_RATE
) -> bytes:
    painter, times = Painter(board, width), _times(board, rate, _MOST_GIF_FRAMES)
    # One palette for all the frames, so that only what moves is stored again.
    samples = _paint(painter, times[:: max(1, len(times) // _PALETTE_SAMPLES)], heat)
    palette = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples])).quantize(
        255, Image.Quantize.MAXCOVERAGE
    )
    frames = (
        image.quantize(palette=palette, dither=Image.Dither.NONE)
        for image in _paint(painter, times, heat)
    )
    file = io.BytesIO()
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=1000 // rate, loop=0
    )
    return file.getvalue()


def to_mp4(board: Storyboard, heat: np.ndarray | None) -> bytes:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise UserError("an MP4 needs imageio-ffmpeg: pip install imageio-ffmpeg") from None
    painter = Painter(board, _MP4_WIDTH)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "replay.mp4")
        options = {"fps": _MP4_RATE, "quality": 7, "output_params": ["-preset", "veryfast"]}
        writer = imageio_ffmpeg.write_frames(str(path), painter.paint(0).size, **options)
        writer.send(None)
        for image in _paint(painter, _times(board, _MP4_RATE, _MOST_MP4_FRAMES), heat):
            writer.send(image.tobytes())
        writer.close()
        return path.read_bytes()


def _times(board: Storyboard, rate: int, most: int) -> np.ndarray:
    """In steps."""
    count = min(most, max(2, round(board.scenes[-1].seconds / _SPEED * rate)))
    return np.linspace(0, len(board.scenes) - 1, count)


def _paint(painter: Painter, times: np.ndarray, heat: np.ndarray | None) -> Iterator[Image.Image]:
    for time in times:
        yield painter.paint(
            time, heat[int(time)] if heat is not None and time < len(heat) else None
        )
