"""Who is who in B games of A allies against E enemies, and how wide SMAC's arrays are."""

from typing import Any, NamedTuple

import numpy as np

from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_COUNT, KIND_NAMES, KINDS
from sc2a2c.envs.spec import ENEMY, OWN

NO_OP, STOP, FIRST_MOVE, FIRST_TARGET = 0, 1, 2, 6
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0))


class Team(NamedTuple):
    slots: np.ndarray  # [B, units], in SMAC's order
    type_columns: np.ndarray  # [kinds]: which of the `type_bits` a kind sets
    type_bits: int  # 0 unless the allies are of several types
    shield_bits: int


class Teams(NamedTuple):
    allies: Team
    enemies: Team

    @property
    def action_count(self) -> int:
        return FIRST_TARGET + self.enemies.slots.shape[1]

    @property
    def observation_size(self) -> int:
        """The moves; sight, distance and offset of each other unit; and every unit's vitals."""
        others = sum(team.slots.shape[1] for team in self) - 1
        return len(DIRECTIONS) + 4 * others + self._vitals

    @property
    def state_size(self) -> int:
        """Every unit's place and vitals, and each ally's cooldown and last action."""
        allies, enemies = (team.slots.shape[1] for team in self)
        return 2 * (allies + enemies) + self._vitals + allies * (1 + self.action_count)

    @property
    def _vitals(self) -> int:
        return sum(team.slots.shape[1] * (1 + team.shield_bits + team.type_bits) for team in self)


def make_teams(scenario: Scenario, count: int) -> Teams:
    """`number_units` fills their slots."""
    types = sorted({g.kind for g in scenario.groups if g.side == OWN}, key=KIND_NAMES.__getitem__)

    def team(side: int) -> Team:
        groups = [group for group in scenario.groups if group.side == side]
        # On these maps alone, SMAC numbers the enemy's types the other way round.
        is_reversed = side == ENEMY and types == [kinds.STALKER, kinds.ZEALOT]
        columns = np.zeros(KIND_COUNT, np.int64)
        columns[types[::-1] if is_reversed else types] = range(len(types))
        slots = np.zeros((count, sum(group.number for group in groups)), np.int64)
        has_shields = any(KINDS[group.kind].shield > 0 for group in groups)
        return Team(slots, columns, len(types) if len(types) > 1 else 0, int(has_shields))

    return Teams(team(OWN), team(ENEMY))


def number_units(worlds: Any, teams: Teams) -> None:
    """Allies go by type and place, and enemies as the game's first observation lists them."""
    allies, enemies = teams
    listed = worlds["listing"]["slots"][:, : allies.slots.shape[1] + enemies.slots.shape[1]]

    def field(name: str, slots: np.ndarray) -> np.ndarray:
        return np.take_along_axis(worlds["units"][name], slots, 1)

    own, enemies.slots[:] = (
        listed[field("side", listed) == side].reshape(len(worlds), -1) for side in (OWN, ENEMY)
    )
    keys = field("y", own), field("x", own), allies.type_columns[field("kind", own)]
    allies.slots[:] = np.take_along_axis(own, np.lexsort(keys), 1)
