"""What a scenario declares. Lengths are world units from the playable area's bottom left corner."""

import collections
import dataclasses
from typing import NamedTuple

import numpy as np

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sim.units.kinds import BEACON, KIND_NAMES, KINDS, SHARD, Kind
from sc2a2c.envs.spec import ENEMY, OWN, SCREEN_WIDTH

SUFFIX = ".toml"
FORMAT_VERSION = 1
Box = tuple[float, float, float, float]  # left, bottom, right, top; a point has no extent


class ScenarioError(GameError):
    """Its message names the file, the entry and the mistake."""


class Group(NamedTuple):
    """One `[[units]]` entry, or one of its places if `at` lists several."""

    label: str  # names the entry in a message
    side: int
    kind: int
    number: int
    area: Box
    packed: bool  # round a point; otherwise at random in the area
    attack: Box | str | None  # where it attack-moves to, or "nearest" or "spread"
    passive: bool
    life: float
    speed: float  # a second

    @property
    def data(self) -> Kind:
        return KINDS[self.kind]


class Score(NamedTuple):
    kill: float = 0.0
    loss: float = 0.0
    win: float = 0.0
    damage: float = 0.0
    pickup: float = 0.0
    collected: float = 0.0
    trained: tuple[tuple[int, float], ...] = ()  # by kind


@dataclasses.dataclass(frozen=True)
class Scenario:
    """Two are equal if they declare the same, whatever their comments and layout."""

    name: str
    text: str = dataclasses.field(compare=False, repr=False)  # the whole file
    seconds: float
    size: tuple[int, int]
    respawns: bool
    fog: bool
    minerals: int
    gas: int
    terrain: tuple[str, ...]  # the top row first; empty for open ground
    groups: tuple[Group, ...]
    score: Score

    @property
    def walkable(self) -> np.ndarray:
        """`[y, x]` bool, with the bottom row first."""
        if not self.terrain:
            return np.ones(self.size[::-1], np.bool_)
        return np.array([list(row) for row in reversed(self.terrain)]) == "."

    @property
    def free_camera(self) -> bool:
        return max(self.size) > SCREEN_WIDTH

    @property
    def has_enemies(self) -> bool:
        return any(group.side == ENEMY for group in self.groups)

    @property
    def has_pickups(self) -> bool:
        return any(group.kind in (SHARD, BEACON) for group in self.groups)

    @property
    def has_goal(self) -> bool:
        """It starts with something to clear."""
        return self.has_enemies or any(group.kind == SHARD for group in self.groups)

    @property
    def can_be_won(self) -> bool:
        return self.has_goal and not self.respawns

    @property
    def own_kinds(self) -> list[Kind]:
        """The rows of the unit table for what the agent starts with."""
        return [group.data for group in self.groups if group.side == OWN]

    @property
    def summary(self) -> str:
        sides: dict[int, collections.Counter[str]] = collections.defaultdict(collections.Counter)
        for group in self.groups:
            sides[group.side][KIND_NAMES[group.kind]] += group.number
        lists = {s: ", ".join(f"{n} {name}" for name, n in c.items()) for s, c in sides.items()}
        own, enemy = lists.pop(OWN), lists.pop(ENEMY, "")
        return (
            own + f" against {enemy}" * bool(enemy) + "".join(f", with {n}" for n in lists.values())
        )
