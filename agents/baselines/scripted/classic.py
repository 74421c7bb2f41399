"""The strategies of pysc2's scripted agents, whose scores in the real game are known."""

import numpy as np

from sc2a2c.agents.baselines.scripted.script import NO_OP, SELECT_ARMY, Call, Script, View, call
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, point_to_index


def _pixels(view: View, side: int) -> np.ndarray:
    """`[N, 2]`: the (x, y) of a side's pixels, row by row."""
    return np.argwhere(view.screen("player_relative") == side)[:, ::-1]


def _aim(function: str, view: View, pixel: np.ndarray) -> Call:
    return call(function, screen=point_to_index(int(pixel[0]), int(pixel[1]), view.spec.resolution))


class WalkToBeacon(Script):
    screen_layers = ("player_relative",)

    def act(self, view: View) -> Call:
        if not view.can("Move_screen"):
            return SELECT_ARMY
        beacon = _pixels(view, NEUTRAL)
        return _aim("Move_screen", view, beacon.mean(0).round()) if len(beacon) else NO_OP


class NearestShard(Script):
    """Both marines go to the shard pixel nearest to their centre."""

    screen_layers = ("player_relative",)

    def act(self, view: View) -> Call:
        if not view.can("Move_screen"):
            return SELECT_ARMY
        shards, marines = _pixels(view, NEUTRAL), _pixels(view, OWN)
        if not (len(shards) and len(marines)):
            return NO_OP
        nearest = np.square(shards - marines.mean(0).round()).sum(1).argmin()
        return _aim("Move_screen", view, shards[nearest])


class LowestRoach(Script):
    """All attack the enemy pixel that is lowest on the screen."""

    screen_layers = ("player_relative",)

    def act(self, view: View) -> Call:
        if not view.can("Attack_screen"):
            return SELECT_ARMY
        roaches = _pixels(view, ENEMY)
        if not len(roaches):
            return NO_OP
        return _aim("Attack_screen", view, roaches[roaches[:, 1].argmax()])
