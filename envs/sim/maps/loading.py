"""Writes a map into the worlds that are to play it."""

from typing import Any

from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.scenario.layout import label_regions
from sc2a2c.envs.scenario.schema import Box, Score
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.state import BORDER, CHARGE, HUNT, SPREAD, WAIT
from sc2a2c.envs.sim.units.kinds import SECOND, WALL_MARGIN
from sc2a2c.envs.spec import SCREEN_WIDTH

_CAMERA_SOUTH = 3.0  # of the playable area's centre
_REVEALED = (22, 44, 20, 36)  # on every mini-game without fog, whatever its playable area
_TACTICS: dict[Any, int] = {None: WAIT, "nearest": HUNT, "spread": SPREAD}


def load_map(worlds: Any, game: MiniGame) -> None:
    worlds["map_size"], worlds["playable"] = game.size, game.playable
    worlds["fog"] = worlds["free_camera"] = game.fog
    worlds["stripped_cards"] = game.stripped_cards
    worlds["time_limit"] = round(game.seconds * SECOND)
    worlds["revealed"] = game.playable if game.fog or game.scenario else _REVEALED
    if game.scenario is None:
        worlds["map_index"], worlds["camera_south"] = MAPS.index(game), _CAMERA_SOUTH
        return
    width, height = game.scenario.size
    worlds["map_index"], worlds["free_camera"] = len(MAPS), game.scenario.free_camera
    worlds["camera_south"] = min(max((SCREEN_WIDTH - height) / 2, 0), _CAMERA_SOUTH)
    worlds["sight_origin"], worlds["edge_margin"] = BORDER, WALL_MARGIN
    regions = label_regions(game.scenario.walkable)
    worlds["regions"][:, BORDER : BORDER + height, BORDER : BORDER + width] = regions
    worlds["has_walls"] = not regions.all()
    _load_script(worlds["script"], game.scenario)


def _load_script(scripts: Any, scenario: Scenario) -> None:
    for name in ("respawns", "has_goal", "minerals", "gas"):
        scripts[name] = getattr(scenario, name)
    for name in Score._fields[:-1]:
        scripts[name] = getattr(scenario.score, name)
    for kind, points in scenario.score.trained:
        scripts["trained"][:, kind] = points
    scripts["group_count"] = len(scenario.groups)
    for index, group in enumerate(scenario.groups):
        record = scripts["groups"][:, index]
        for name in ("kind", "side", "packed", "passive", "life"):
            record[name] = getattr(group, name)
        record["count"], record["speed"] = group.number, group.speed / SECOND
        record["area"], record["tactic"] = (
            _in_the_world(group.area),
            _TACTICS.get(group.attack, CHARGE),
        )
        if isinstance(group.attack, tuple):
            record["goal"] = _in_the_world(group.attack)


def _in_the_world(box: Box) -> tuple[float, ...]:
    left, bottom, right, top = (value + BORDER for value in box)
    return left, right, bottom, top
