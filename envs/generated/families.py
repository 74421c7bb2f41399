"""The families of generated scenarios. Each can be won, and writes harder ones on request.

A difficulty of 1 is about even, and 2 gives the enemy twice as much, or the agent half the time.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import tomli_w

from sc2a2c.envs.generated.armies import (
    ENEMY_TYPES,
    ESCORTS,
    MOST_ENEMIES,
    MOST_OWN,
    OWN_TYPES,
    Army,
    draw_armies,
)
from sc2a2c.envs.generated.ground import Ground, Table
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.scenario.reader import scenario_of
from sc2a2c.envs.scenario.two_players import for_two_players
from sc2a2c.envs.sim.units.kinds import KIND_NAMES, KINDS
from sc2a2c.envs.sim.units.traits import SECOND
from sc2a2c.envs.smac.maps import Fight

GENERATED = "generated"

# An agent cannot see a map's weights, so the same things score in all.
_SCORE: Table = {"damage": 0.02, "kill": 0.5, "loss": -0.25, "win": 10, "pickup": 1}
_BY_FUNCTIONS: Table = {"pickup": 2, "collected": 0.02, "trained": {"Marine": 4}}
_USUAL_LIFE = 500  # of an enemy army
_SECONDS = 100  # by units, all the games share one limit
_COMMON = ("Marine", "Stalker", "Zealot", "Zergling")  # on maps that people make
_UPGRADES = ["Stimpack", "BlinkTech"]
_GUARDED_SHARDS, _WAVE_GAP = 4, 20
_MINERAL_LINE = ((3, 4.5), (2, 5.5), (2, 6.5), (3, 7.5), (2, 9.5), (2, 10.5), (3, 11.5), (3, 12.5))
_TYPES = dict(zip(KIND_NAMES, KINDS, strict=True))


class Request(NamedTuple):
    random: Random
    difficulty: float
    by_units: bool


class Family(NamedTuple):
    name: str
    share: float  # of the draws, before any favouring
    write: Callable[[Request], Table]

    def scenario(self, request: Request) -> Scenario:
        """Writing its text and checking it would take longer than many take to play."""
        return scenario_of(self._table(request), GENERATED)

    def text(self, request: Request) -> str:
        """The scenario's file."""
        return f"# Generated: {self.name}.\n{tomli_w.dumps(self._table(request))}"

    def _table(self, request: Request) -> Table:
        table = self.write(request)
        return table | {"score": _SCORE if request.by_units else _score_in_proportion(table)}


def _score_in_proportion(table: Table) -> Table:
    """Every enemy army is worth about the same, or the luck of a large one would drown errands."""
    enemies = [entry for entry in table["units"] if entry.get("side") == "enemy"]
    life = sum(
        entry["count"]
        * float(_TYPES[entry["type"]].health + _TYPES[entry["type"]].shield)
        * (_SECONDS / entry.get("every", _SECONDS))
        for entry in enemies
    )
    scale = _USUAL_LIFE / life if enemies else 1
    fighting = {name: round(_SCORE[name] * scale, 4) for name in ("damage", "kill", "loss")}
    return _SCORE | fighting | _BY_FUNCTIONS


def _fight(own: str, enemy: str, request: Request) -> Table:
    random, by_units = request.random, request.by_units
    # By functions it fits on the screen.
    ground = Ground(random, *(random.randint(20, 24) + 4 * by_units for _ in range(2)))
    if random.random() < 0.3:
        random.choice((ground.add_pillars, ground.add_passage, ground.add_plateau))()
    ours, theirs = draw_armies(random, own, enemy, request.difficulty)
    margin, middle = ground.width / 5, ground.height / 2
    home = ground.point(margin, middle + random.uniform(-3, 3))
    camp: Table = {"at": ground.point(ground.width - margin, middle + random.uniform(-3, 3))}
    if random.random() < 0.3:
        camp = {"within": ground.box(ground.width - margin - 2, ground.width - 1)}
    # A unit that acts by itself would have nothing to tell it where a waiting enemy is.
    tactics: list[Table] = [{"attack": home}, {"attack": "nearest"}, {}]
    camp |= random.choices(tactics, (2, 1, 0) if by_units else (1, 2, 1))[0]
    is_passive = random.random() < (0.75 if by_units else 0.1)
    units = _entries("own", ours, at=home, passive=is_passive) + _entries("enemy", theirs, **camp)
    upgrades = {"upgrades": {"own": _UPGRADES}} if random.random() < 0.15 else {}
    return {"seconds": _SECONDS, **ground.table(), **upgrades, "units": units}


def _any_fight(request: Request, share_of_the_odds: float) -> Table:
    own, enemy = request.random.choice(OWN_TYPES), request.random.choice(ENEMY_TYPES)
    return _fight(own, enemy, request._replace(difficulty=request.difficulty * share_of_the_odds))


def _guarded_shards(request: Request) -> Table:
    table = _any_fight(request, 0.5)
    x, y = table["units"][0]["at"]
    near = [x - 3, y - 3, x + 3, y + 3]
    table["units"].append({"type": "MineralShard", "count": _GUARDED_SHARDS, "within": near})
    return table


def _waves(request: Request) -> Table:
    table = _any_fight(request, 0.4)
    for entry in table["units"]:
        if entry["side"] == "enemy":
            entry |= {"every": _WAVE_GAP, "attack": "nearest"}
    return table | {"goal": {"survive": True}}


def _hunt(request: Request) -> Table:
    random = request.random
    ground = Ground(random, random.randint(28, 40), random.randint(24, 32))
    ours, theirs = draw_armies(
        random, random.choice(OWN_TYPES), random.choice(("Zergling", "Marine")), request.difficulty
    )
    units = _entries("own", ours, at=ground.point(ground.width / 2, ground.height / 2))
    units += _entries("enemy", theirs, within=ground.box(1, ground.width - 1))
    return {"seconds": _SECONDS, "fog": random.random() < 0.75, **ground.table(), "units": units}


def _errand(random: Random, pickup: str, count: int) -> tuple[Table, float]:
    """With about the seconds that one of its units takes between two random places."""
    ground = Ground(random, random.randint(18, 24), random.randint(16, 24))
    if random.random() < 0.3:
        random.choice((ground.add_pillars, ground.add_passage))()
    walker, everywhere = random.choice(OWN_TYPES), ground.box(1, ground.width - 1)
    units = _entries("own", Army({walker: random.choice((1, 2, 2, 3))}), within=everywhere)
    units.append({"type": pickup, "count": count, "within": everywhere})
    crossing = math.sqrt(ground.width * ground.height) / 2 / float(SECOND * _TYPES[walker].speed)
    return {**ground.table(), "units": units}, crossing


def _shards(request: Request) -> Table:
    count = request.random.randint(5, 20)
    table, crossing = _errand(request.random, "MineralShard", count)
    tour = 1.5 * crossing * math.sqrt(count / table["units"][0]["count"])
    return {"seconds": min(math.ceil(tour / request.difficulty), _SECONDS), **table}


def _beacon(request: Request) -> Table:
    table, crossing = _errand(request.random, "Beacon", 1)
    seconds = min(math.ceil(3 * crossing / request.difficulty), _SECONDS)
    return {"seconds": seconds, **table, "goal": {"score": 3 * _BY_FUNCTIONS["pickup"]}}


def _economy(has_barracks: bool, request: Request) -> Table:
    random = request.random
    ground = Ground(random, random.randint(20, 24), random.randint(16, 20), turns=False)
    workers, fields = random.randint(4, 12), random.sample(_MINERAL_LINE, random.randint(4, 8))
    units = _entries("own", Army(CommandCenter=1), at=ground.point(9.5, 8.5))
    units += _entries("own", Army(SCV=workers), at=ground.point(random.choice((5.5, 13.5)), 8))
    units.append({"type": "MineralField", "at": [ground.point(*field) for field in fields]})
    if has_barracks or random.random() < 0.5:
        units += _entries("own", Army(SupplyDepot=1), at=ground.point(14, 2))
    if has_barracks:
        units += _entries(
            "own", Army(Barracks=1), at=ground.point(17.5, random.randint(5, 12) + 0.5)
        )
    goal = {"score": round(request.difficulty * (2 * workers + 16 * has_barracks), 2)}
    stock = random.choice((50, 50, 200, 400))
    return {"seconds": 160, **ground.table(), "minerals": stock, "goal": goal, "units": units}


def _entries(side: str, army: Army, **keys: object) -> list[Table]:
    return [{"side": side, "type": name, "count": count, **keys} for name, count in army.items()]


@functools.cache
def families(by_units: bool, two_players: bool = False) -> tuple[Family, ...]:
    """Only a plain fight has two sides, and SMAC's actions cannot search, mine or build."""
    pairs = {pair: _interest_of(*pair) for pair in itertools.product(OWN_TYPES, ENEMY_TYPES)}
    others = [] if two_players else [Family("guarded shards", 0.03, _guarded_shards)]
    if not (by_units or two_players):
        others += [
            Family("waves", 0.02, _waves),
            Family("a hunt", 0.04, _hunt),
            Family("shards", 0.12, _shards),
            Family("a beacon", 0.05, _beacon),
            Family("an economy with a barracks", 0.015, functools.partial(_economy, True)),
            Family("a new economy", 0.015, functools.partial(_economy, False)),
        ]
    rest = (1 - sum(family.share for family in others)) / sum(pairs.values())
    fights = (
        Family(" against ".join(pair), rest * weight, functools.partial(_fight, *pair))
        for pair, weight in pairs.items()
    )
    return *fights, *others


def _interest_of(own: str, enemy: str) -> int:
    """Mirror matches, and long ranges against short ones, leave the most to skill."""
    outranges = _TYPES[own].weapon_range > _TYPES[enemy].weapon_range + 2
    skill = 8 if own == enemy else 3 if outranges else 1
    return skill * (1 + (own in _COMMON)) * (1 + (enemy in _COMMON))


@functools.cache
def outline(by_units: bool, two_players: bool = False) -> Scenario:
    """Stands for them all where a map's traits are asked for. It has each type that fights."""
    units = _entries("own", Army((*OWN_TYPES, *ESCORTS)), at=[8, 16])
    units += _entries("enemy", Army((*ENEMY_TYPES, *ESCORTS)), at=[24, 16])
    units += [] if two_players else [{"type": "MineralShard", "at": [16, 16]}]
    table = {"seconds": _SECONDS, "size": [32, 32], "upgrades": {"own": _UPGRADES}}
    score = _SCORE if by_units else {"win": _SCORE["win"]}  # the weights that all of them share
    scenario = scenario_of(table | {"units": units, "score": score}, GENERATED)
    return for_two_players(scenario) if two_players else scenario


def any_fight(two_players: bool = False) -> Fight:
    """Its arrays have room for each that is generated."""
    fight = Fight.of(outline(True, two_players))
    if two_players:
        return dataclasses.replace(fight, allies=MOST_ENEMIES, enemies=MOST_ENEMIES)
    return dataclasses.replace(
        fight, allies=MOST_OWN, enemies=MOST_ENEMIES, pickups=_GUARDED_SHARDS
    )
