"""Turns frames into scenes. Points are in world units from the map's top left corner, y down."""

import math
from typing import NamedTuple

import numpy as np

from sc2a2c.envs.sc2.frames import CARRYING, FACING, IDENTITY, Frames
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.envs.spec import (
    ARGUMENT,
    ENEMY,
    NEUTRAL,
    OWN,
    PLAYER,
    SCREEN_WIDTH,
    UNIT,
    index_to_point,
)
from sc2a2c.envs.tables import FUNCTION_IDS
from sc2a2c.rendering.style import FIGHTERS, look_of
from sc2a2c.replays.file import Replay

_FUNCTION_NAMES = list(FUNCTION_IDS)
_MARGIN = 1.5
_LONGEST_SHOT = 6.0  # between the bodies
_LONGEST_STRIDE = 0.4  # a loop; what goes further has been moved by the map
_LARGEST_RADIUS = 8.0


class Figure(NamedTuple):
    identity: int
    shape: str
    colour: str
    x: float
    y: float
    radius: float
    facing: float  # clockwise from the right, as y is down
    health: float  # 0 to 1; negative where no bar is shown
    progress: float  # of building or training; 0 for neither
    selected: bool
    carrying: bool
    goal: tuple[float, float] | None


class Scene(NamedTuple):
    """A frame, and what happens between it and the next."""

    figures: list[Figure]
    shots: list[tuple[int, int]]  # identities: who fires, and at whom
    camera: tuple[float, float]  # the screen's top left corner
    click: tuple[float, float] | None
    action: str
    score: int
    seconds: float
    stock: str


class Storyboard(NamedTuple):
    title: str
    source: str
    playable: tuple[float, float, float, float]  # left, top, right, bottom
    view: tuple[float, float, float, float]
    span: float  # world units across the minimap
    stride: float  # the furthest that a unit walks between frames
    scenes: list[Scene]
    fog: np.ndarray | None  # [frames, y, x] over the minimap


def storyboard_of(replay: Replay) -> Storyboard:
    header = replay.header
    source = "simulator" if header.simulated else "real game"
    board = storyboard_of_frames(replay.frames, header.map, source, header.step_loops)
    scores = [0, *np.cumsum(replay.rewards).round().astype(int).tolist()]
    for step, scene in enumerate(board.scenes):
        board.scenes[step] = scene = scene._replace(score=scores[step])
        if step < len(replay.actions):
            function, *arguments = replay.actions[step].tolist()
            click = _click(arguments, header.resolution, scene.camera, board.span)
            board.scenes[step] = scene._replace(action=_FUNCTION_NAMES[function], click=click)
    return board


def storyboard_of_frames(frames: Frames, title: str, source: str, step_loops: int) -> Storyboard:
    """Without the actions and the score."""
    left, right, bottom, top, width, height = frames.ground.tolist()
    playable, span = (left, height - top, right, height - bottom), max(width, height)
    corners = frames.camera[:, :2].astype(float) * span
    unit_lists = [
        _on_the_map(units, corner)
        for units, corner in zip(frames.unit_lists(), corners, strict=True)
    ]
    has_stock = frames.player[:, PLAYER.food_cap].any()
    scenes = [
        Scene(
            figures=[_figure(row) for row in units.tolist()],
            shots=_shots(units, unit_lists[min(step + 1, len(unit_lists) - 1)], step_loops),
            camera=(corners[step, 0], corners[step, 1]),
            click=None,
            action="",
            score=0,
            seconds=step * step_loops / SECOND,
            stock=_stock(frames.player[step].tolist()) if has_stock else "",
        )
        for step, units in enumerate(unit_lists)
    ]
    view = (left - _MARGIN, playable[1] - _MARGIN, right + _MARGIN, playable[3] + _MARGIN)
    # The game shows an odd patch of darkness on maps without fog, but those never change.
    is_foggy = (
        frames.visibility != frames.visibility[0]
    ).any() or right - left > 1.5 * SCREEN_WIDTH
    fog = frames.visibility.clip(0, 2) if is_foggy else None
    return Storyboard(
        title, source, playable, view, span, _LONGEST_STRIDE * step_loops, scenes, fog
    )


def between(board: Storyboard, step: int, fraction: float) -> list[Figure]:
    """The step's figures, part of the way to where the next has them."""
    later = {f.identity: f for f in board.scenes[min(step + 1, len(board.scenes) - 1)].figures}
    moved = []
    for figure in board.scenes[step].figures:
        to = later.get(figure.identity, figure)
        across, down = to.x - figure.x, to.y - figure.y
        share = fraction * (math.hypot(across, down) <= board.stride)
        turn = (to.facing - figure.facing + math.pi) % math.tau - math.pi
        x, y = figure.x + across * share, figure.y + down * share
        goal = to.goal or figure.goal  # this step's order shows only in the next frame
        moved.append(figure._replace(x=x, y=y, facing=figure.facing + turn * share, goal=goal))
    return moved


def _on_the_map(units: np.ndarray, corner: np.ndarray) -> np.ndarray:
    """Resources first and then the largest, so that they lie beneath."""
    order = np.lexsort((-units[:, UNIT.radius], units[:, UNIT.alliance] != NEUTRAL))
    units = units[order].astype(float)
    for first in (UNIT.x, UNIT.order_x):
        units[:, first : first + 2] += corner
    return units


def _figure(row: list[float]) -> Figure:
    side, x, y = int(row[UNIT.alliance]), row[UNIT.x], row[UNIT.y]
    radius = min(max(row[UNIT.radius], 0.1), _LARGEST_RADIUS)
    shape, colour = look_of(int(row[UNIT.unit_type]), side, radius)
    health = min(max(row[UNIT.health] / max(row[UNIT.health_max], 1), 0), 1)
    shows_health = side in (OWN, ENEMY) and (health < 1 or row[UNIT.unit_type] in FIGHTERS)
    built, goal = row[UNIT.build_progress], (row[UNIT.order_x], row[UNIT.order_y])
    return Figure(
        identity=int(row[IDENTITY]),
        shape=shape,
        colour=colour,
        x=x,
        y=y,
        radius=radius,
        facing=-row[FACING],
        health=health if shows_health else -1,
        progress=min(max(built if built < 1 else row[UNIT.order_progress], 0), 1),
        selected=bool(row[UNIT.selected]),
        carrying=bool(row[CARRYING]) and shape == "disc",
        goal=None if goal == (x, y) else goal,
    )


def _shots(now: np.ndarray, then: np.ndarray, step_loops: int) -> list[tuple[int, int]]:
    """The game reports no shots, so they are inferred from wounds and from own cooldowns."""
    later = {row[IDENTITY]: row for row in then}
    hurt, own_shooters = np.ones(len(now), np.bool_), np.zeros(len(now), np.bool_)
    for index, row in enumerate(now):
        if (after := later.get(row[IDENTITY])) is not None:
            hurt[index] = after[UNIT.health] < row[UNIT.health]
            own_shooters[index] = after[UNIT.cooldown] > max(0, row[UNIT.cooldown] - step_loops) + 1
    own, enemy = now[:, UNIT.alliance] == OWN, now[:, UNIT.alliance] == ENEMY
    ours = _nearest(now[own_shooters], now[hurt & enemy])
    return ours + [pair[::-1] for pair in _nearest(now[hurt & own], now[enemy])]


def _nearest(units: np.ndarray, others: np.ndarray) -> list[tuple[int, int]]:
    pairs = []
    for unit in units if len(others) else ():
        gaps = np.hypot(*(others - unit)[:, [UNIT.x, UNIT.y]].T) - others[:, UNIT.radius]
        if gaps.min() - unit[UNIT.radius] <= _LONGEST_SHOT:
            pairs.append((int(unit[IDENTITY]), int(others[gaps.argmin(), IDENTITY])))
    return pairs


def _click(
    arguments: list[int], resolution: int, camera: tuple[float, float], span: float
) -> tuple[float, float] | None:
    for argument, corner, width in (
        (ARGUMENT.screen, camera, SCREEN_WIDTH),
        (ARGUMENT.minimap, (0.0, 0.0), span),
    ):
        if arguments[argument] >= 0:
            x, y = index_to_point(arguments[argument], resolution)
            scale = width / resolution
            return corner[0] + (x + 0.5) * scale, corner[1] + (y + 0.5) * scale
    return None


def _stock(player: list[int]) -> str:
    supply = f"{player[PLAYER.food_used]}/{player[PLAYER.food_cap]}"
    return f"minerals {player[PLAYER.minerals]}   gas {player[PLAYER.vespene]}   supply {supply}"
