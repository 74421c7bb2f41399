"""What a team's units see and may do when each acts by itself, as in SMAC. It is plain data."""

from typing import Any, NamedTuple, Self

NO_OP, STOP, FIRST_MOVE, FIRST_TARGET = 0, 1, 2, 6
DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0))
ACTION_NAMES = ("no_op", "stop", "north", "south", "east", "west", "target")
# On a map with abilities or bunkers, these follow the targets. Blink and Force Field are aimed.
ABILITY_NAMES = ("ability", *(f"ability_{way}" for way in ACTION_NAMES[2:6]), "bunker")
USE, FIRST_AIMED, BUNKER = 0, 1, 5
# Another unit's row in an observation starts so. Its shield and its type may follow.
FLAG, DISTANCE, OFFSET_X, OFFSET_Y, LIFE, ROW_START = range(6)


class UnitType(NamedTuple):
    """What anyone can look up about a type, in world units and seconds."""

    type_id: int
    life: float
    shield: float
    armour: float
    radius: float
    speed: float
    sight: float  # by which its observation's offsets are divided
    weapon_range: float
    period: float
    hits: float
    damage: float  # of each hit
    bonus: float
    bonus_against: int  # a bit for each attribute
    attributes: int
    splash: float
    heals: bool
    is_pickup: bool


class Side(NamedTuple):
    size: int
    types: tuple[UnitType, ...]  # in the order of the one-hot columns
    has_shields: bool


class TeamSpec(NamedTuple):
    """Fixes the meaning of SMAC's arrays on one map, under the benchmark's settings.

    An observation is the four moves, a row for each enemy and each other ally, and the unit's own
    life, shield, position and type. A state is each ally's life, cooldown, position, shield and
    type, and then each enemy's, without a cooldown. Pick-ups follow the enemies, and count as such.
    """

    allies: Side
    enemies: Side
    type_bits: int  # 0 if neither side has several types
    has_position: bool
    episode_limit: int
    has_abilities: bool = False

    def row_size(self, side: Side) -> int:
        return ROW_START + side.has_shields + self.type_bits

    @property
    def observation_size(self) -> int:
        allies, enemies = self.allies, self.enemies
        rows = enemies.size * self.row_size(enemies) + (allies.size - 1) * self.row_size(allies)
        own = 1 + allies.has_shields + 2 * self.has_position + self.type_bits
        return len(DIRECTIONS) + rows + own

    @property
    def state_size(self) -> int:
        """Without the last actions, which an `Observation` has apart."""
        sides = self.allies, self.enemies
        return self.allies.size + sum(s.size * (3 + s.has_shields + self.type_bits) for s in sides)

    @property
    def action_count(self) -> int:
        return self.first_ability + len(ABILITY_NAMES) * self.has_abilities

    @property
    def first_ability(self) -> int:
        """A healer's targets are its allies."""
        has_healers = any(unit_type.heals for unit_type in self.allies.types)
        return FIRST_TARGET + max(self.enemies.size, self.allies.size * has_healers)

    def split_state(self, state: Any) -> tuple[Any, Any]:
        """`[B, state_size]` -> the allies' rows and the enemies', each `[B, units, columns]`."""
        split = self.allies.size * (4 + self.allies.has_shields + self.type_bits)
        allies = state[:, :split].reshape(len(state), self.allies.size, -1)
        return allies, state[:, split:].reshape(len(state), self.enemies.size, -1)

    def type_columns(self, rows: Any) -> Any:
        """`[B, units]`: each one's place in its side's `types`."""
        return rows[..., -self.type_bits :].argmax(-1) * bool(self.type_bits)

    @classmethod
    def from_plain(cls, plain: Any) -> Self:
        sides = (
            Side(size, tuple(map(UnitType._make, types)), has_shields)
            for size, types, has_shields in plain[:2]
        )
        return cls._make([*sides, *plain[2:]])
