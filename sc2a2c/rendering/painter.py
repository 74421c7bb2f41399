"""Paints a moment of a storyboard. page.js paints the same in a browser."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sc2a2c.envs.spec import SCREEN_WIDTH
from sc2a2c.rendering.storyboard import Figure, Scene, Storyboard, between
from sc2a2c.rendering.style import COLOURS, FOG_SHADES

_OVERSAMPLING = 2  # Pillow draws no smooth edges by itself
_BAR_SHARE = 0.06  # of the width, for each of the two lines of text
_GRID = 2
_HEAT_OPACITY = 0.75

Point = tuple[float, float]


class Painter:
    def __init__(self, board: Storyboard, width: int) -> None:
        """`width` is a multiple of 16, and so is the height, as video encoders like."""
        self._board = board
        left, top, right, bottom = board.view
        fine = width * _OVERSAMPLING
        self._scale = min(fine / (right - left), fine / (bottom - top))
        self._bar = round(fine * _BAR_SHARE)
        height = (bottom - top) * self._scale + 2 * self._bar
        self._size = fine, math.ceil(height / 16 / _OVERSAMPLING) * 16 * _OVERSAMPLING
        self._font = ImageFont.load_default(self._bar * 0.45)
        self._background = self._paint_ground()

    def paint(self, time: float, heat: np.ndarray | None = None) -> Image.Image:
        """`time` is in steps. `heat[y, x]` lies over the screen."""
        board, step, fraction = self._board, int(time), time % 1
        scene, image = board.scenes[step], self._background.copy()
        if board.fog is not None:
            shades = np.take(FOG_SHADES, board.fog[step])
            self._tint(image, "#000000", shades, (0, 0), board.span)
        if heat is not None and heat.max() > 0:
            glow = _HEAT_OPACITY * np.sqrt(heat / heat.max())
            self._tint(image, COLOURS["heat"], glow, scene.camera, SCREEN_WIDTH)
        draw, figures = ImageDraw.Draw(image), between(board, step, fraction)
        if board.fog is not None:
            x, y = scene.camera
            corners = [self._at(x, y), self._at(x + SCREEN_WIDTH, y + SCREEN_WIDTH)]
            draw.rectangle(corners, outline=COLOURS["faint"], width=self._thick(0.06))
        for figure in figures:
            if figure.goal:
                self._line(draw, (figure.x, figure.y), figure.goal, COLOURS["order"], 0.03)
        for figure in figures:
            self._paint_body(draw, figure)
        for figure in figures:
            self._paint_bars(draw, figure)
        self._paint_events(draw, scene, figures, fraction)
        self._paint_text(draw, scene)
        return image.reduce(_OVERSAMPLING)

    def _paint_ground(self) -> Image.Image:
        image = Image.new("RGB", self._size, COLOURS["night"])
        draw, (left, top, right, bottom) = ImageDraw.Draw(image), self._board.playable
        corners = [self._at(left, top), self._at(right, bottom)]
        draw.rectangle(corners, COLOURS["ground"])
        for x in np.arange(left, right, _GRID):
            self._line(draw, (x, top), (x, bottom), COLOURS["grid"], 0.04)
        for y in np.arange(top, bottom, _GRID):
            self._line(draw, (left, y), (right, y), COLOURS["grid"], 0.04)
        draw.rectangle(corners, outline=COLOURS["edge"], width=self._thick(0.08))
        return image

    def _paint_body(self, draw: ImageDraw.ImageDraw, figure: Figure) -> None:
        x, y, radius, colour = figure.x, figure.y, figure.radius, figure.colour
        centre, edge = self._at(x, y), self._thick(0.06)
        if figure.selected:
            draw.circle(centre, (radius + 0.16) * self._scale, None, COLOURS["selected"], edge)
        if figure.shape == "ring":
            for share in (1, 0.66, 0.33):
                draw.circle(centre, radius * share * self._scale, None, colour, 2 * edge)
        elif figure.shape == "building":
            half = 0.82 * radius
            corners = [self._at(x - half, y - half), self._at(x + half, y + half)]
            draw.rounded_rectangle(
                corners, 0.4 * half * self._scale, colour, COLOURS["night"], edge
            )
        elif figure.shape == "disc":
            draw.circle(centre, radius * self._scale, colour, COLOURS["night"], edge // 2)
            nose = x + radius * math.cos(figure.facing), y + radius * math.sin(figure.facing)
            self._line(draw, (x, y), nose, COLOURS["night"], 0.1)
            if figure.carrying:
                draw.circle(self._at(*nose), 0.16 * self._scale, COLOURS["mineral"])
        else:
            wide, tall = (0.9, 0.45) if figure.shape == "field" else (0.55, 0.85)
            points = (-wide, 0), (0, -tall), (wide, 0), (0, tall)
            draw.polygon([self._at(x + dx * radius, y + dy * radius) for dx, dy in points], colour)

    def _paint_bars(self, draw: ImageDraw.ImageDraw, figure: Figure) -> None:
        left, width = figure.x - 0.9 * figure.radius, 1.8 * figure.radius
        health_colour = COLOURS["healthy" if figure.health > 0.5 else "hurt"]
        for share, colour, y in (
            (figure.health, health_colour, figure.y - figure.radius - 0.14),
            (figure.progress, COLOURS["text"], figure.y + figure.radius),
        ):
            if share > 0:
                self._line(draw, (left, y), (left + width, y), COLOURS["night"], 0.13)
                self._line(draw, (left, y), (left + width * share, y), colour, 0.11)

    def _paint_events(
        self, draw: ImageDraw.ImageDraw, scene: Scene, figures: list[Figure], fraction: float
    ) -> None:
        places = {figure.identity: np.array([figure.x, figure.y]) for figure in figures}
        for shooter, target in scene.shots:
            path = places[target] - places[shooter]
            tail, head = (places[shooter] + path * (0.6 * fraction + lead) for lead in (0.1, 0.4))
            self._line(draw, tuple(tail), tuple(head), COLOURS["shot"], 0.07)
        if scene.click:
            radius = (0.45 - 0.3 * fraction) * self._scale
            draw.circle(self._at(*scene.click), radius, None, COLOURS["click"], self._thick(0.05))

    def _paint_text(self, draw: ImageDraw.ImageDraw, scene: Scene) -> None:
        (width, height), bar, board = self._size, self._bar, self._board
        for top in (0, height - bar):
            draw.rectangle((0, top, width, top + bar), COLOURS["night"])
        title = f"{' '.join(board.title[:40].split())} ({board.source})"
        clock = f"{int(scene.seconds) // 60}:{int(scene.seconds) % 60:02d}"
        for text, x, y, anchor, colour in (
            (title, bar / 2, bar / 2, "lm", "text"),
            (f"score {scene.score}     {clock}", width - bar / 2, bar / 2, "rm", "text"),
            (scene.action, bar / 2, height - bar / 2, "lm", "faint"),
            (scene.stock, width - bar / 2, height - bar / 2, "rm", "faint"),
        ):
            draw.text((x, y), text, COLOURS[colour], self._font, anchor)

    def _tint(
        self, image: Image.Image, colour: str, opacity: np.ndarray, corner: Point, width: float
    ) -> None:
        """Lays `opacity[y, x]` over a square of the world."""
        cells = len(opacity) / (width * self._scale)
        left, top = self._at(*corner)
        mask = Image.fromarray((opacity * 255).astype(np.uint8)).transform(
            image.size,
            Image.Transform.AFFINE,
            (cells, 0, -left * cells, 0, cells, -top * cells),
            Image.Resampling.BILINEAR,
        )
        image.paste(colour, mask=mask)

    def _line(
        self, draw: ImageDraw.ImageDraw, start: Point, end: Point, colour: str, width: float
    ) -> None:
        draw.line([self._at(*start), self._at(*end)], colour, self._thick(width))

    def _at(self, x: float, y: float) -> Point:
        left, top, _, _ = self._board.view
        return (x - left) * self._scale, (y - top) * self._scale + self._bar

    def _thick(self, width: float) -> int:
        return max(2, round(width * self._scale))
