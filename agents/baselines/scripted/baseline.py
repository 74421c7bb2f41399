"""A plain player for any scenario: it fights what it sees, picks things up, explores and mines."""

import numpy as np

from sc2a2c.agents.baselines.scripted.script import (
    NO_OP,
    SELECT_ARMY,
    SELECT_IDLE_WORKERS,
    Call,
    Script,
    View,
    call,
    distances,
    points,
)
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, point_to_index
from sc2a2c.envs.unit_types import BEACON, MEDIVAC, MINERAL_FIELD, MINERAL_SHARD

_HEALTH_A_UNIT = 20.0  # of distance, when it weighs a weak target against a near one
_LAST_OF_ALL = 1e4  # for a medivac, which not every weapon can hit
_LEAST_APPROACH = 0.1  # world units in a step
_CAMERA_SLACK = 4.0  # world units by which the army may stray from the screen's centre
_IN_SIGHT = 2  # a value of visibility_map


class Baseline(Script):
    """The whole army stays together, and every unit gets the same order."""

    minimap_layers = ("player_relative", "selected", "visibility_map", "pathable")

    def __init__(self) -> None:
        self._visited: np.ndarray | None = None  # [y, x] bool, over the minimap
        self._is_an_economy = False
        self._enemy_distance, self._waits = np.inf, True

    def act(self, view: View) -> Call:
        units = view.units
        own, enemies = (units[units["alliance"] == side] for side in (OWN, ENEMY))
        fields = units[units["unit_type"] == MINERAL_FIELD]
        self._is_an_economy |= len(fields) > 0
        if view.player.idle_worker_count and len(fields) and not len(enemies):
            return self._mine(view, own, fields)
        if not view.can("Move_screen"):
            last = view.spec.resolution**2 - 1
            return SELECT_ARMY if view.can("select_army") else call("select_rect", screen2=last)
        army = own[own["selected"] > 0]
        if view.can("select_army") and view.can("Harvest_Gather_screen"):
            return SELECT_ARMY
        if len(army) and len(enemies):
            return self._fight(view, army, enemies)
        pickups = units[np.isin(units["unit_type"], (BEACON, MINERAL_SHARD))]
        if len(army) and len(pickups):
            if army["order_count"].any() and self._is_heading_for(army, pickups):
                return self._follow(view) or NO_OP
            nearest = distances(points(army), points(pickups)).min(0).argmin()
            return call("Move_screen", screen=view.at(pickups[nearest]))
        if len(fields) and view.can("Harvest_Gather_screen"):
            return NO_OP
        return self._follow(view) or self._travel(view, army)

    def _fight(self, view: View, army: np.ndarray, enemies: np.ndarray) -> Call:
        """Waits while the enemy comes, then attack-moves. A crowd would jostle for one target."""
        distance = distances(points(army), points(enemies)).min(0).mean()
        self._waits &= bool(distance < self._enemy_distance - _LEAST_APPROACH)
        self._enemy_distance = distance
        if self._waits or army["order_count"].all():
            return self._follow(view) or NO_OP
        return self._travel(view, army)

    def _mine(self, view: View, own: np.ndarray, fields: np.ndarray) -> Call:
        selected = own[own["selected"] > 0]
        if (
            not view.can("Harvest_Gather_screen")
            or not len(selected)
            or selected["order_count"].any()
        ):
            return SELECT_IDLE_WORKERS
        nearest = distances(points(selected), points(fields)).mean(0).argmin()
        return call("Harvest_Gather_screen", screen=view.at(fields[nearest]))

    def _is_heading_for(self, army: np.ndarray, pickups: np.ndarray) -> bool:
        """Round a wall, the nearest pick-up keeps changing, so it stays with the one it chose."""
        goals = np.stack([army["order_x"], army["order_y"]], -1)[army["order_count"] > 0]
        return bool(distances(goals, points(pickups)).min() < 1)

    def _follow(self, view: View) -> Call | None:
        """Moves a free camera back over the army."""
        here, (left, top, width, _) = _centre_of_army(view), view.camera * view.spec.resolution
        off_centre = np.abs(here - (left, top) - width / 2).max() * SCREEN_WIDTH / width
        if off_centre < _CAMERA_SLACK or view.last_function == "move_camera":
            return None
        return call(
            "move_camera", minimap=point_to_index(int(here[0]), int(here[1]), view.spec.resolution)
        )

    def _travel(self, view: View, army: np.ndarray) -> Call:
        """To the nearest enemy on the minimap, or else the nearest pick-up or unseen ground."""
        sides, sight = view.minimap("player_relative"), view.minimap("visibility_map")
        visited = sight == _IN_SIGHT
        self._visited = visited = visited if self._visited is None else visited | self._visited
        is_busy = not len(army) or army["order_count"].all()
        if is_busy and ENEMY not in sides:
            return NO_OP
        unseen = (view.minimap("pathable") > 0) & ~visited
        if not unseen.any():  # so that it searches again for what has moved or come since
            self._visited = None
        for wanted in (sides == ENEMY, (sides == NEUTRAL) & (not self._is_an_economy), unseen):
            if len(places := np.argwhere(wanted)[:, ::-1]):
                x, y = places[distances(_centre_of_army(view)[None], places).argmin()]
                visited[y, x] = True  # even if it turns out to be out of reach
                return call("Attack_minimap", minimap=point_to_index(x, y, view.spec.resolution))
        return NO_OP


class TargetPicker(Baseline):
    """For passive units, such as SMAC's, which attack only what they are told to."""

    def _fight(self, view: View, army: np.ndarray, enemies: np.ndarray) -> Call:
        effort = _HEALTH_A_UNIT * distances(points(army), points(enemies)).mean(0)
        effort += enemies["health"] + _LAST_OF_ALL * (enemies["unit_type"] == MEDIVAC)
        return call("Attack_screen", screen=view.at(enemies[effort.argmin()]))


def _centre_of_army(view: View) -> np.ndarray:
    """(x, y) in pixels of the minimap."""
    for marked in (view.minimap("selected") > 0, view.minimap("player_relative") == OWN):
        if marked.any():
            return np.argwhere(marked)[:, ::-1].mean(0) + 0.5
    return np.full(2, view.spec.resolution / 2)
