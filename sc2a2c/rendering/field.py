"""Paints the ground and the units, for the main view and the minimap. page.js does the same."""

import functools
import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from sc2a2c.rendering.looks import Look, Point, placed
from sc2a2c.rendering.storyboard import Box, Figure, Scene, Storyboard, between, screen_frame
from sc2a2c.rendering.style import ARROW, COLOURS, FOG_SHADES, GRID, SIDE_COLOURS

OVERSAMPLING = 2  # Pillow draws no smooth edges by itself


class Glow(NamedTuple):
    """A heat map, laid over a square of the world."""

    opacity: np.ndarray  # [y, x]
    corner: Point
    width: float


class Field:
    def __init__(self, board: Storyboard, view: Box, room: tuple[float, float]) -> None:
        """Shows `view` as large as fits in `room` pixels."""
        self._board, self._view = board, view
        extent = view[2] - view[0], view[3] - view[1]
        fit = min(room[0] / extent[0], room[1] / extent[1])
        self.size = max(1, round(extent[0] * fit)), max(1, round(extent[1] * fit))
        self._scale = fit * OVERSAMPLING
        # The thickness of lines and bars, which must not vanish on a large map.
        self._pen = max(1.0, extent[1] / 24, extent[0] / 34)
        self._ground = self._paint_ground()
        self._in_fog = functools.lru_cache(1)(self._paint_fog)

    def paint(self, time: float, glow: Glow | None) -> Image.Image:
        """`time` is in steps."""
        step, fraction = int(time), time % 1
        scene, figures = self._board.scenes[step], between(self._board, step, fraction)
        draw = ImageDraw.Draw(image := self._backdrop(step, not self._board.is_cut))
        for figure in figures:
            if figure.flying:
                self._paint_shadow(draw, figure)
            if figure.goal:
                self._line(draw, (figure.x, figure.y), figure.goal, "order", 0.04)
        self._paint_choices(draw, scene, figures)
        for figure in figures:
            self._paint_body(draw, figure)
        for figure in figures:
            self._paint_bars(draw, figure)
        self._paint_events(draw, scene, figures, fraction)
        return self._finish(image, glow)

    def paint_as_minimap(self, step: int, glow: Glow | None) -> Image.Image:
        scene = self._board.scenes[step]
        draw = ImageDraw.Draw(image := self._backdrop(step, True))
        for figure in scene.figures:
            colour = SIDE_COLOURS.get(self._board.looks[figure.look].side, COLOURS["faint"])
            radius = max(0.8 * figure.radius, 0.4 * self._pen)
            draw.circle(self._at(figure.x, figure.y), radius * self._scale, colour)
        if scene.click:
            self._ring(draw, scene.click, 0.9 * self._pen, "click", 0.2)
        return self._finish(image, glow)

    def _finish(self, image: Image.Image, glow: Glow | None) -> Image.Image:
        image = image.reduce(OVERSAMPLING)
        if glow:
            image.paste(COLOURS["heat"], mask=self._mask(*glow))
        return image

    def _backdrop(self, step: int, shows_screen: bool) -> Image.Image:
        image = (self._ground if self._board.fog is None else self._in_fog(step)).copy()
        draw, (left, top, right, bottom) = ImageDraw.Draw(image), self._board.playable
        corners = [self._at(left, top), self._at(right, bottom)]
        draw.rectangle(corners, outline=COLOURS["edge"], width=self._thick(0.07))
        if shows_screen and self._board.has_free_camera:
            left, top, right, bottom = screen_frame(self._board, step)
            corners = [self._at(left, top), self._at(right, bottom)]
            draw.rectangle(corners, outline=COLOURS["faint"], width=self._thick(0.04))
        return image

    def _paint_ground(self) -> Image.Image:
        size = self.size[0] * OVERSAMPLING, self.size[1] * OVERSAMPLING
        image, walls = Image.new("RGB", size, COLOURS["night"]), self._board.walls
        draw, (left, top, right, bottom) = ImageDraw.Draw(image), self._board.playable
        draw.rectangle([self._at(left, top), self._at(right, bottom)], COLOURS["ground"])
        for x, y, colour in self._board.raised:
            draw.rectangle([self._at(x, y), self._at(x + 1, y + 1)], colour)
        for x in np.arange(left, right, GRID):
            self._line(draw, (x, top), (x, bottom), "grid", 0.03)
        for y in np.arange(top, bottom, GRID):
            self._line(draw, (left, y), (right, y), "grid", 0.03)
        # Each cell a little too large and then at its size, which leaves a rim round the whole.
        for colour, rim in (("wall_edge", 0.05 * self._pen), ("wall", 0.0)):
            for y, x in np.argwhere(walls).tolist():
                corners = [self._at(x - rim, y - rim), self._at(x + 1 + rim, y + 1 + rim)]
                draw.rectangle(corners, COLOURS[colour])
        return image

    def _paint_fog(self, step: int) -> Image.Image:
        assert self._board.fog is not None
        mask = self._mask(np.take(FOG_SHADES, self._board.fog[step]), (0, 0), self._board.span)
        image = self._ground.copy()
        image.paste(COLOURS["night"], mask=mask.resize(image.size, Image.Resampling.NEAREST))
        return image

    def _paint_choices(
        self, draw: ImageDraw.ImageDraw, scene: Scene, figures: list[Figure]
    ) -> None:
        shown = {figure.identity: figure for figure in figures}
        for identity, target, across, down in scene.choices:
            if (unit := shown.get(identity)) is None:
                continue
            if other := shown.get(target):
                self._line(draw, (unit.x, unit.y), (other.x, other.y), "target", 0.035)
            elif across or down:
                away, turn = unit.radius + 0.25, math.atan2(down, across)
                tip = self._at(unit.x + across * away, unit.y + down * away)
                draw.polygon(placed(ARROW, *tip, 0.28 * self._scale, turn), COLOURS["click"])
            elif target < 0:
                self._ring(draw, (unit.x, unit.y), unit.radius + 0.14 * self._pen, "click", 0.04)

    def _paint_shadow(self, draw: ImageDraw.ImageDraw, figure: Figure) -> None:
        below, size = self._at(figure.x + 0.35, figure.y + 0.55), figure.radius * self._scale
        for _, polygon in self._board.looks[figure.look].parts:
            draw.polygon(placed(polygon, *below, size, figure.facing), COLOURS["shadow"])

    def _paint_body(self, draw: ImageDraw.ImageDraw, figure: Figure) -> None:
        x, y, radius, facing = figure.x, figure.y, figure.radius, figure.facing
        look, size = self._board.looks[figure.look], radius * self._scale
        if figure.selected:
            self._ring(draw, (x, y), radius + 0.14 * self._pen, "selected", 0.05)
        if figure.glowing:
            self._ring(draw, (x, y), radius + 0.3 * self._pen, "buff", 0.09)
        paint_icon(draw, look, self._at(x, y), size, facing)
        for place in range(figure.cargo):
            dot = self._at(x + (place - 1.5) * 0.4 * radius, y + 0.8 * radius)
            draw.circle(dot, 0.15 * size, COLOURS["text"])
        if figure.carrying:
            nose = self._at(
                x + 1.2 * radius * math.cos(facing), y + 1.2 * radius * math.sin(facing)
            )
            draw.circle(nose, 0.4 * size, COLOURS["mineral"])

    def _paint_bars(self, draw: ImageDraw.ImageDraw, figure: Figure) -> None:
        width, gap = min(1.8 * figure.radius, 0.9 * figure.radius + 0.5), 0.13 * self._pen
        left = figure.x - width / 2
        top, bottom = figure.y - figure.radius - gap, figure.y + figure.radius + gap
        for share, colour, y in (
            (figure.health, "healthy" if figure.health > 0.5 else "hurt", top),
            (figure.shield, "shield", top - gap),
            (figure.energy, "energy", bottom),
            (figure.progress, "text", figure.y + 0.55 * figure.radius),
        ):
            if share >= 0:
                self._line(draw, (left, y), (left + width, y), "night", 0.14)
            if share > 0:
                self._line(draw, (left, y), (left + width * share, y), colour, 0.1)

    def _paint_events(
        self, draw: ImageDraw.ImageDraw, scene: Scene, figures: list[Figure], fraction: float
    ) -> None:
        places = {figure.identity: np.array([figure.x, figure.y]) for figure in figures}
        for shooter, target in scene.shots:
            path = places[target] - places[shooter]
            tail, head = (places[shooter] + path * (0.5 * fraction + lead) for lead in (0.2, 0.45))
            self._line(draw, tuple(tail), tuple(head), "shot", 0.05)
        for start, end in scene.blinks:
            self._line(draw, start, end, "shield", 0.2 * (1 - fraction))
        radius = (0.45 - 0.25 * fraction) * self._pen
        if scene.click:
            self._ring(draw, scene.click, radius, "click", 0.06)
        if scene.opponents_click:
            self._ring(draw, scene.opponents_click, radius, "opponents_click", 0.06)

    def _mask(self, opacity: np.ndarray, corner: Point, width: float) -> Image.Image:
        """`opacity[y, x]` of a square of the world, at the finished picture's size."""
        cells = len(opacity) / width  # to a world unit
        left, top = ((self._view[axis] - corner[axis]) * cells for axis in (0, 1))
        step = cells * OVERSAMPLING / self._scale
        return Image.fromarray((opacity * 255).astype(np.uint8)).transform(
            self.size,
            Image.Transform.AFFINE,
            (step, 0, left, 0, step, top),
            Image.Resampling.BILINEAR,
        )

    def _ring(
        self, draw: ImageDraw.ImageDraw, centre: Point, radius: float, colour: str, width: float
    ) -> None:
        size = radius * self._scale
        draw.circle(self._at(*centre), size, None, COLOURS[colour], self._thick(width))

    def _line(
        self, draw: ImageDraw.ImageDraw, start: Point, end: Point, colour: str, width: float
    ) -> None:
        draw.line([self._at(*start), self._at(*end)], COLOURS[colour], self._thick(width))

    def _at(self, x: float, y: float) -> Point:
        return (x - self._view[0]) * self._scale, (y - self._view[1]) * self._scale

    def _thick(self, width: float) -> int:
        return max(1, round(width * self._pen * self._scale))


def paint_icon(
    draw: ImageDraw.ImageDraw, look: Look, centre: Point, size: float, turn: float = 0
) -> None:
    """`centre` and `size`, the radius, are in pixels."""
    polygons = [placed(polygon, *centre, size, turn) for _, polygon in look.parts]
    if look.turns:  # a dark rim keeps the units of a crowd apart
        for polygon in polygons:
            draw.line([*polygon, polygon[0]], COLOURS["night"], max(2, round(0.14 * size)))
    for (colour, _), polygon in zip(look.parts, polygons, strict=True):
        draw.polygon(polygon, colour)
