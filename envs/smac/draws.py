"""SMACv2's random teams and starting places, from its `capability_config`."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Self

import numpy as np

from sc2a2c.envs.names import match_name
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.kinds import KIND_NAMES
from sc2a2c.envs.spec import MAX_UNITS

Point = tuple[float, float]

# In the order of the one-hot columns.
RACES = {
    "terran": (kinds.MARINE, kinds.MARAUDER, kinds.MEDIVAC),
    "protoss": (kinds.STALKER, kinds.ZEALOT, kinds.COLOSSUS),
    "zerg": (kinds.ZERGLING, kinds.HYDRALISK, kinds.BANELING),
}
_NEVER_ALONE = (kinds.MEDIVAC, kinds.BANELING)
_CHANCES_OF_MIRRORING = {"reflect_position": 1.0, "surrounded": 0.0, "surrounded_and_reflect": None}
_DIAGONALS = ((-1, -1), (-1, 1), (1, 1), (1, -1))
_NEAREST_SURROUNDER = 2  # along each axis
_PLAIN_PLACES = (8.0, 16.0), (24.0, 16.0)


class Recruit(NamedTuple):
    kind: int
    x: float
    y: float


@dataclasses.dataclass(frozen=True)
class Draw:
    """Its defaults are the benchmark's."""

    race: str
    allies: int
    enemies: int
    weights: tuple[float, ...] | None = (0.45, 0.45, 0.1)  # None makes every team as likely
    types: tuple[int, ...] = ()  # by default the race's
    never_alone: tuple[int, ...] = _NEVER_ALONE
    mirroring: float | None = 0.5  # its chance, against being surrounded; None for fixed places
    size: Point = (32, 32)

    def __post_init__(self) -> None:
        object.__setattr__(self, "types", self.types or RACES[self.race])
        if min(self.allies, self.enemies) < 1 or self.allies + self.enemies > MAX_UNITS:
            raise ValueError(f"each side needs a unit, and both can have {MAX_UNITS} together")
        weights = self.weights or [1] * len(self.types)
        if len(weights) != len(self.types) or min(weights) < 0:
            raise ValueError("team_gen needs a weight of 0 or more for each of its unit_types")
        if not any(
            w for k, w in zip(self.types, weights, strict=True) if k not in self.never_alone
        ):
            raise ValueError("team_gen can draw nothing but its exception_unit_types")

    @classmethod
    def from_config(cls, race: str, config: Mapping[str, Any]) -> Self:
        if extra := config.keys() - {"n_units", "n_enemies", "team_gen", "start_positions"}:
            raise ValueError(
                f"the capability {min(extra)!r} is not one of SMACv2's benchmark, and is not"
                " simulated here. Run unmodified smacv2 with `with-sim`, without --fast-smac."
            )
        try:
            teams, places = config["team_gen"], config.get("start_positions")
            allies, enemies = (config.get(name) or teams[name] for name in ("n_units", "n_enemies"))
            if "dist_type" not in teams:  # each reset is to be given its teams
                return cls(race, allies, enemies)
            way = match_name(teams["dist_type"], ("weighted_teams", "all_teams"), "team_gen")
            draw = cls(
                race,
                allies,
                enemies,
                weights=tuple(teams["weights"]) if way == "weighted_teams" else None,
                types=kinds_named(race, teams["unit_types"]),
                never_alone=kinds_named(race, teams.get("exception_unit_types", ())),
                mirroring=None,
            )
            if not places:
                return draw
            way = match_name(places["dist_type"], _CHANCES_OF_MIRRORING, "start_positions")
            chance = places["p"] if (fixed := _CHANCES_OF_MIRRORING[way]) is None else fixed
            size = places["map_x"], places["map_y"]
            return dataclasses.replace(draw, mirroring=chance, size=size)
        except KeyError as missing:
            raise ValueError(f"capability_config lacks {missing}") from None

    def line_up(self, seed: int) -> list[Recruit]:
        """The allies, and then the enemies, who copy their types."""
        random = Random(seed)
        team = self._team(random, self.allies)
        extras = self._team(random, self.enemies - self.allies)
        places: Callable[[Random], list[Point]] = self._fixed
        if self.mirroring is not None:
            places = self._mirrored if random.random() < self.mirroring else self._surrounded
        everyone = zip(team + team[: self.enemies] + extras, places(random), strict=True)
        return [Recruit(kind, *place) for kind, place in everyone]

    def _team(self, random: Random, size: int) -> list[int]:
        team: list[int] = []
        while size > 0 and all(kind in self.never_alone for kind in team):
            if self.weights:
                team = random.choices(self.types, self.weights, k=size)
            else:  # stars and bars
                stars = sorted(random.sample(range(size + len(self.types) - 1), size))
                team = [self.types[place - index] for index, place in enumerate(stars)]
                random.shuffle(team)
        return team

    def _fixed(self, random: Random) -> list[Point]:
        return [_PLAIN_PLACES[0]] * self.allies + [_PLAIN_PLACES[1]] * self.enemies

    def _mirrored(self, random: Random) -> list[Point]:
        width, height = self.size

        def between(left: float, right: float, count: int) -> list[Point]:
            return [(random.uniform(left, right), random.uniform(0, height)) for _ in range(count)]

        allies = between(0, width / 2 - 1, self.allies)
        images = [(width - x, y) for x, y in allies[: self.enemies]]
        return allies + images + between(width / 2, width, self.enemies - self.allies)

    def _surrounded(self, random: Random) -> list[Point]:
        x, y = self.size[0] / 2, self.size[1] / 2
        groups = []
        for across, up in random.sample(_DIAGONALS, random.randint(1, len(_DIAGONALS))):
            share = random.random()
            far_x, far_y = (half + share * (_NEAREST_SURROUNDER - half) for half in (x, y))
            groups.append((x + across * far_x, y + up * far_y))
        return [(x, y)] * self.allies + sorted(random.choices(groups, k=self.enemies))


def race_of(kind: int) -> str:
    """Of the types that SMAC's maps have, only the spine crawler is in no team of SMACv2's."""
    return next((race for race, its_kinds in RACES.items() if kind in its_kinds), "zerg")


def kinds_named(race: str, names: Sequence[str]) -> tuple[int, ...]:
    known = {KIND_NAMES[kind].lower(): kind for kind in RACES[race]}
    return tuple(known[match_name(str(name), known, f"{race} unit")] for name in names)


def as_episode_config(line_up: Sequence[Recruit], allies: int) -> dict[str, Any]:
    """What smacv2's `StarCraft2Env.reset` takes."""
    config: dict[str, Any] = {"team_gen": {}}
    for side, team in (("ally", line_up[:allies]), ("enemy", line_up[allies:])):
        config["team_gen"][f"{side}_team"] = [KIND_NAMES[unit.kind].lower() for unit in team]
        config[f"{side}_start_positions"] = {"item": np.array([unit[1:] for unit in team])}
    return config


def from_episode_config(config: Mapping[str, Any], draw: Draw) -> list[Recruit]:
    line_up = []
    for side, size, plain in zip(
        ("ally", "enemy"), (draw.allies, draw.enemies), _PLAIN_PLACES, strict=True
    ):
        team = kinds_named(draw.race, config["team_gen"][f"{side}_team"])
        places = np.array(
            config.get(f"{side}_start_positions", {}).get("item", [plain] * size), float
        )
        if len(team) != size or places.shape != (size, 2) or not np.isfinite(places).all():
            raise ValueError(f"the episode's {side} team needs {size} types and {size} places")
        line_up += [
            Recruit(kind, *place) for kind, place in zip(team, places.tolist(), strict=True)
        ]
    return line_up
