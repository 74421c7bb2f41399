"""CollectMineralShards, with the marines steered apart."""

import numpy as np

from sc2a2c.agents.baselines.scripted.script import (
    NO_OP,
    Call,
    Script,
    View,
    call,
    distances,
    points,
)
from sc2a2c.envs.spec import NEUTRAL, OWN

_REACH = 1.6  # a little short of the real one, as a shard may miss a marine that passes by
_LEG = 4.5  # what a marine walks between two of its orders
_OVERSHOOT = 1.3
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_LEGS = _LEG * np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1)
_PLAYABLE = (1.0, 1.0), (23.0, 17.0)
_COST_OF_DISTANCE = 0.3  # in shards, for each unit from a leg's end to the next shard
_SHUN = 4.0  # added to the distance of a shard that the other marine is nearer to


def _passes(start: np.ndarray, ends: np.ndarray, shards: np.ndarray) -> np.ndarray:
    """`[E, S]`: whether the walk to each of `ends[E, 2]` picks up each of `shards[S, 2]`."""
    legs, offsets = ends - start, shards - start
    along = (legs @ offsets.T / (np.square(legs).sum(1, keepdims=True) + 1e-6)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * legs[:, None], axis=-1) < _REACH


class SplitMarines(Script):
    """Selects each marine in turn, and sends it the way that passes the most shards."""

    def __init__(self) -> None:
        self._just_ordered = True

    def act(self, view: View) -> Call:
        units = view.units
        marines, shards = (
            units[units["alliance"] == OWN],
            points(units[units["alliance"] == NEUTRAL]),
        )
        chosen = marines["selected"] > 0
        if self._just_ordered or chosen.sum() != 1:
            self._just_ordered = False
            return call("select_point", screen=view.at(marines[chosen.argmin()]))
        if not view.can("Move_screen"):
            return NO_OP
        self._just_ordered = True

        here, there = points(marines)[[chosen.argmax(), chosen.argmin()]]
        other = marines[chosen.argmin()]
        other_end = np.array([[other["order_x"], other["order_y"]]])
        free = shards[~_passes(there, other_end, shards)[0]]
        if not len(free):  # wait for the next wave where it is likely to be near
            return call("Move_screen", screen=view.pixel(np.mean(_PLAYABLE, 0)))
        ends = np.clip(here + _LEGS, *_PLAYABLE)
        taken = _passes(here, ends, free)
        onward = distances(ends, free)
        onward += _SHUN * (distances(other_end, free) < onward)
        onward = np.where(taken, np.inf, onward).min(1)
        worth = taken.sum(1) - _COST_OF_DISTANCE * np.where(np.isinf(onward), 0, onward)
        return call("Move_screen", screen=view.pixel(here + _OVERSHOOT * _LEGS[worth.argmax()]))
