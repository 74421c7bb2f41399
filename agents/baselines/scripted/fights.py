"""The three combat maps."""

import numpy as np

from sc2a2c.agents.baselines.scripted.script import (
    NO_OP,
    SELECT_ARMY,
    Call,
    Script,
    View,
    call,
    distances,
    points,
)
from sc2a2c.envs.spec import ENEMY, OWN, point_to_index
from sc2a2c.envs.unit_types import BANELING


def _sides(view: View) -> tuple[np.ndarray, np.ndarray]:
    units = view.units
    return units[units["alliance"] == OWN], units[units["alliance"] == ENEMY]


class FocusFire(Script):
    """Comes at the roaches from one end of their line, then shoots the weakest."""

    def act(self, view: View) -> Call:
        marines, roaches = _sides(view)
        if not view.can("Attack_screen"):
            return SELECT_ARMY
        if not len(roaches):
            return NO_OP
        hurt = roaches["health"] < roaches["health_max"]
        if not hurt.any():
            end = roaches[roaches["y"].argmax()]
            return call("Attack_screen", screen=view.at(end))
        reach = distances(points(marines), points(roaches)).mean(0)
        target = roaches[np.argmin(roaches["health"] + 20.0 * reach)]
        return call("Attack_screen", screen=view.at(target))


class Decoy(Script):
    """Sends marines in one at a time, so that a blast hits one; the rest follow for zerglings."""

    def act(self, view: View) -> Call:
        marines, zerg = _sides(view)
        if not len(zerg) or not len(marines):
            return NO_OP
        banelings = zerg[zerg["unit_type"] == BANELING]
        chosen = marines["selected"] > 0
        if not len(banelings):
            if not (chosen.all() and view.can("Attack_screen")):
                return SELECT_ARMY
            nearest = distances(points(marines), points(zerg)).mean(0).argmin()
            return call("Attack_screen", screen=view.at(zerg[nearest]))
        if chosen.sum() != 1 or not view.can("Move_screen"):
            return call("select_point", screen=view.at(marines[marines["health"].argmin()]))
        nearest = distances(points(marines[chosen]), points(banelings)).argmin()
        return call("Move_screen", screen=view.at(banelings[nearest]))


class Sweep(Script):
    """Attack-moves round the map by the minimap, turning aside for any zergling in sight."""

    minimap_layers = ("player_relative",)
    # Fractions of the minimap, y down.
    _TOUR = np.array([(17, 26), (32, 25), (47, 26), (47, 46), (32, 47), (17, 46)]) / 64
    _REACHED = 2.5 / 64

    def __init__(self) -> None:
        self._stop = 0

    def act(self, view: View) -> Call:
        if not view.can("Attack_minimap"):
            return SELECT_ARMY
        size, sides = view.spec.resolution, view.minimap("player_relative")
        marines = np.argwhere(sides == OWN)[:, ::-1]
        if not len(marines):  # on a coarse minimap, a zergling can cover them
            return NO_OP
        here = (marines.mean(0) + 0.5) / size
        seen = (np.argwhere(sides == ENEMY)[:, ::-1] + 0.5) / size
        if np.linalg.norm(here - self._TOUR[self._stop]) < max(self._REACHED, 1 / size):
            self._stop = (self._stop + 1) % len(self._TOUR)
        goal = self._TOUR[self._stop]
        if len(seen):
            goal = seen[distances(here[None], seen).argmin()]
        x, y = (goal * size).astype(int)
        return call("Attack_minimap", minimap=point_to_index(x, y, size))
