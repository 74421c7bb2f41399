"""Reads a scenario file, and names the entry that is wrong."""

import functools
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from sc2a2c.envs.names import match_name
from sc2a2c.envs.scenario.fields import Fields, are_numbers
from sc2a2c.envs.scenario.layout import check_layout
from sc2a2c.envs.scenario.schema import (
    FORMAT_VERSION,
    SUFFIX,
    Box,
    Group,
    Scenario,
    ScenarioError,
    Score,
)
from sc2a2c.envs.sim.state import MAP_SIZE, MAX_GROUPS
from sc2a2c.envs.sim.units.kinds import KIND_NAMES, KINDS, SECOND
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN
from sc2a2c.envs.toml_file import parse_toml, read_text

MAX_UNITS = 300  # leaves room in the unit list for what is trained and built
MIN_SIZE, MAX_SECONDS = 4, 3600
_MAX_STOCK, _MAX_POINTS, _MAX_LIFE, _MAX_SPEED = 10**6, 1000, 10_000, 8
_KEYS = (
    "format_version", "name", "seconds", "size", "cleared", "fog", "minerals", "gas", "terrain",
    "units", "score",
)  # fmt: skip
_UNIT_KEYS = ("side", "type", "count", "at", "within", "attack", "passive", "life", "speed")
_SIDES = {"own": OWN, "enemy": ENEMY, "neutral": NEUTRAL}
_USUAL_SIZE = [22, 16]
_USUAL_SCORE = Score(kill=5, loss=-1, win=20, pickup=1, collected=1)
_PRODUCTS = [name for kind, name in enumerate(KIND_NAMES) if KINDS[kind].build_loops]
_UNFIT_FOR_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|[. ]$')
_SHIPPED = resources.files(__package__) / "smac"

SHIPPED = tuple(sorted(file.name.removesuffix(SUFFIX) for file in _SHIPPED.iterdir()))


def read_scenario(path: Path) -> Scenario:
    try:
        text = read_text(path, "scenario")
    except ValueError as cause:
        raise ScenarioError(str(cause)) from None
    name = _UNFIT_FOR_A_FILE_NAME.sub("_", path.stem[:64])
    return parse_scenario(text, name, str(path))


@functools.cache
def shipped_scenario(name: str) -> Scenario:
    name = match_name(name, SHIPPED, "map")
    return parse_scenario((_SHIPPED / f"{name}{SUFFIX}").read_text("utf-8"), name)


def parse_scenario(text: str, name: str, source: str = "") -> Scenario:
    """It is called `name` unless it names itself. `source` names the file in a message."""
    source = source or f"the scenario {name[:64]!r}"
    try:
        table = parse_toml(text, source)
    except ValueError as cause:
        raise ScenarioError(str(cause)) from None
    for key, version in table.items():  # first, as a later version has keys that this one lacks
        if key.lower() == "format_version" and version != FORMAT_VERSION:
            raise ScenarioError(
                f"{source} has format_version {version!r:.20}, and this version of sc2a2c reads"
                f" {FORMAT_VERSION}: upgrade sc2a2c"
            )
    fields = Fields(table, _KEYS, source)
    terrain = _terrain(fields)
    size = _size(fields, terrain)
    scenario = Scenario(
        name=_name(fields, name),
        text=text,
        seconds=fields.number("seconds", 120, 1, MAX_SECONDS),
        size=size,
        respawns=fields.choice("cleared", ("win", "respawn"), "win") == "respawn",
        fog=fields.switch("fog"),
        minerals=fields.whole("minerals", 0, 0, _MAX_STOCK),
        gas=fields.whole("gas", 0, 0, _MAX_STOCK),
        terrain=terrain,
        groups=_groups(fields, size),
        score=_score(fields),
    )
    try:
        check_layout(scenario)
    except ScenarioError as cause:
        raise ScenarioError(f"{source}, {cause}") from None
    return scenario


def _name(fields: Fields, default: str) -> str:
    """Runs and replays are named after it."""
    name = fields.values.setdefault("name", default)
    if not isinstance(name, str) or not 0 < len(name) <= 64 or _UNFIT_FOR_A_FILE_NAME.search(name):
        raise fields.refuse("name", "up to 64 characters that could be a file's name")
    return name


def _terrain(fields: Fields) -> tuple[str, ...]:
    rows = fields.values.get("terrain", [])
    rows = rows.split() if isinstance(rows, str) else rows
    if not isinstance(rows, list) or not all(isinstance(row, str) for row in rows):
        raise fields.refuse("terrain", 'rows of "." and "#", as one text or a list of texts')
    for number, row in enumerate(rows, 1):
        if others := set(row) - set(".#"):
            raise fields.error(f'terrain row {number} has {min(others)!r}: use only "." and "#"')
        if len(row) != len(rows[0]):
            raise fields.error(
                f"terrain row {number} has {len(row)} cells, and row 1 {len(rows[0])}"
            )
    return tuple(rows)


def _size(fields: Fields, terrain: tuple[str, ...]) -> tuple[int, int]:
    drawn = [len(terrain[0]), len(terrain)] if terrain else None
    size = fields.values.setdefault("size", drawn or _USUAL_SIZE)
    if not (are_numbers(size, 2) and all(MIN_SIZE <= n <= MAP_SIZE and n % 1 == 0 for n in size)):
        raise fields.refuse(
            "size", f"[width, height], in whole numbers from {MIN_SIZE} to {MAP_SIZE}"
        )
    if drawn not in (None, size):
        raise fields.error(f"terrain has {drawn[1]} rows of {drawn[0]} cells, but size is {size}")
    return int(size[0]), int(size[1])


def _groups(fields: Fields, size: tuple[int, int]) -> tuple[Group, ...]:
    entries = fields.values.get("units", [])
    if not isinstance(entries, list):
        raise fields.error("write each group of units under [[units]], with two brackets")
    groups: list[Group] = []
    for number, table in enumerate(entries, 1):
        label = f"units entry {number}"
        entry = Fields(table, _UNIT_KEYS, f"{fields.label}, {label}")
        groups += _entry(entry, label, size)
        if len(groups) > MAX_GROUPS:
            raise entry.error(f"a scenario may have {MAX_GROUPS} entries and listed places at most")
        if sum(group.number for group in groups) > MAX_UNITS:
            raise entry.error(f"with this count it is over the limit of {MAX_UNITS} units in all")
    if not any(group.side == OWN for group in groups):
        raise fields.error('it has no own unit: add a [[units]] entry with side = "own"')
    return tuple(groups)


def _entry(entry: Fields, label: str, size: tuple[int, int]) -> Iterator[Group]:
    name = entry.choice("type", KIND_NAMES)
    entry.label, label = f"{entry.label} ({name})", f"{label} ({name})"
    data = KINDS[kind := KIND_NAMES.index(name)]
    side = _SIDES[entry.choice("side", _SIDES, "neutral" if data.invulnerable else None)]
    if data.invulnerable and side != NEUTRAL:
        raise entry.refuse("side", '"neutral" for this type')
    if "speed" in entry.values and data.speed == 0:
        raise entry.error("this type does not move, so it takes no speed")
    if ("at" in entry.values) == ("within" in entry.values):
        raise entry.error("give either at = [x, y] or within = [left, bottom, right, top]")
    packed = "at" in entry.values
    at: Any = entry.values.get("at")
    is_list = isinstance(at, list) and len(at) > 0 and all(isinstance(p, list) for p in at)
    places = at if is_list else [at if packed else entry.values["within"]]
    count = entry.whole("count", len(places), 1, MAX_UNITS)
    if is_list and count != len(places):
        raise entry.error(f"count is {count}, but at lists {len(places)} places")
    for place in places:
        yield Group(
            label=label,
            side=side,
            kind=kind,
            number=count // len(places),
            area=_box(entry, "at" if packed else "within", place, (2,) if packed else (4,), size),
            packed=packed,
            attack=_attack(entry, side, float(data.speed), size),
            passive=entry.switch("passive") or side == NEUTRAL,
            life=entry.number("life", float(data.health), 1, _MAX_LIFE),
            speed=entry.number(
                "speed", float(data.speed) * SECOND, 0.5 if data.speed else 0, _MAX_SPEED
            ),
        )


def _box(
    entry: Fields, key: str, value: Any, counts: tuple[int, ...], size: tuple[int, int]
) -> Box:
    if not any(are_numbers(value, count) for count in counts):
        forms = {2: "[x, y]", 4: "[left, bottom, right, top]"}
        raise entry.refuse(key, " or ".join(forms[count] for count in counts))
    left, bottom, right, top = (value * 2)[:4]
    if not all(0 <= x <= size[0] and 0 <= y <= size[1] for x, y in ((left, bottom), (right, top))):
        raise entry.error(f"{key} = {value} is outside the map, which is {size[0]} by {size[1]}")
    if left > right or bottom > top:
        raise entry.refuse(key, "in the order [left, bottom, right, top]")
    return float(left), float(bottom), float(right), float(top)


def _attack(entry: Fields, side: int, speed: float, size: tuple[int, int]) -> Box | str | None:
    if (value := entry.values.get("attack")) is None:
        return None
    if side == NEUTRAL or speed == 0:
        raise entry.error("attack is for own and enemy units that can move")
    if isinstance(value, str):
        return entry.choice("attack", ("nearest", "spread"))
    return _box(entry, "attack", value, (2, 4), size)


def _score(fields: Fields) -> Score:
    if "score" not in fields.values:
        return _USUAL_SCORE
    score = Fields(fields.values["score"], Score._fields, f"{fields.label}, [score]")
    label, noun = f"{score.label}, trained", "type that can be trained or built"
    trained = Fields(score.values.get("trained", {}), _PRODUCTS, label, noun)

    def points(table: Fields, key: str) -> float:
        return table.number(key, 0, -_MAX_POINTS, _MAX_POINTS)

    by_kind = sorted((KIND_NAMES.index(name), points(trained, name)) for name in trained.values)
    weights: list[Any] = [points(score, key) for key in Score._fields[:-1]]
    return Score._make([*weights, tuple(by_kind)])
