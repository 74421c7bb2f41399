"""Weakens the enemy in some training games, so that the agent wins there before it can anywhere."""

import numpy as np

from sc2a2c.envs.sim.state import World
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.members import update_members
from sc2a2c.envs.smac.records import Books

_FIRST_STRENGTH, _LEAST_STRENGTH, _STRIDE = 0.5, 0.2, 0.03  # shares of life and shields
_AS_WRITTEN = 4  # one game in so many


class Handicap:
    """A win makes a game's next enemy a little stronger, up to the map's own, and a loss weaker."""

    def __init__(self, battles: Battles, is_on: bool) -> None:
        self._battles, self.strengths = battles, np.ones(battles.count)
        is_on = is_on and battles.fight.enemies > 0 and battles.fight.scenario.can_be_won
        self._adapts = is_on & (np.arange(battles.count) % _AS_WRITTEN > 0)

    @property
    def is_eased(self) -> np.ndarray:
        """`[B]`. Such games never count, or a lucky run of wins would choose those that do."""
        return self._adapts

    def reset(self) -> None:
        self.strengths[:] = np.where(self._adapts, _FIRST_STRENGTH, 1)

    def learn(self, ended: np.ndarray, won: np.ndarray) -> None:
        change = np.where(won, _STRIDE, -_STRIDE) * (ended & self._adapts)
        np.clip(self.strengths + change, _LEAST_STRENGTH, 1, out=self.strengths)

    def apply(self, chosen: np.ndarray) -> None:
        """To games that have just started."""
        _weaken(self._battles.worlds, self._battles.books, chosen, self.strengths)


@kernel
def _weaken(worlds: list[World], books: Books, chosen: np.ndarray, strengths: np.ndarray) -> None:
    for game in range(len(worlds)):
        world = worlds[game]
        if chosen[game] and strengths[game] < 1:
            for index in range(world.enemies.count):
                unit = world.units[world.enemies.slots[index]]
                unit.health *= strengths[game]
                unit.shield *= strengths[game]
            update_members(world, books.members[game], books.rules[0])
