"""Takes checked values out of a TOML table, whose keys may be in any letter case."""

import re
from collections.abc import Collection
from typing import Any

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.names import UnknownNameError, match_name

Box = tuple[float, float, float, float]  # left, bottom, right, top; a point has no extent
_OTHER_NAMES = {
    "armor": "armour", "reinforcements": "reinforcement", "BlinkTech": "Blink", "Stim": "Stimpack",
    "Tank": "SiegeTank", "SiegedTank": "SiegeTankSieged", "Cannon": "PhotonCannon",
    "Colossi": "Colossus", "Sentries": "Sentry", "Factories": "Factory", "Refineries": "Refinery",
    "Roaches": "Roach", "CommandCentre": "CommandCenter", "Shard": "MineralShard",
    "Geyser": "VespeneGeyser", "Rock": "DestructibleRockEx14x4",
    "DestructibleRock": "DestructibleRockEx14x4", "BigRock": "DestructibleRockEx16x6",
}  # fmt: skip


class ScenarioError(GameError):
    """Its message names the file, the entry and the mistake."""


class Fields:
    def __init__(self, table: Any, keys: Collection[str], label: str, noun: str = "key") -> None:
        """`label` names the table in a message."""
        self.label = label
        self.values: dict[str, Any] = {}
        if not isinstance(table, dict):
            raise self.error(f"this must be a table of keys and values, not {_shown(table)}")
        for key, value in table.items():
            if (name := self._match(key, keys, noun)) in self.values:
                raise self.error(f"{name} is given twice")
            self.values[name] = value

    def error(self, cause: str) -> ScenarioError:
        return ScenarioError(f"{self.label}: {cause}")

    def refuse(self, key: str, wanted: str) -> ScenarioError:
        found = f"not {_shown(self.values[key])}" if key in self.values else "and it is missing"
        return self.error(f"{key} must be {wanted}, {found}")

    def number(self, key: str, default: float, low: float, high: float) -> float:
        value = self.values.get(key, default)
        if not (is_number(value) and low <= value <= high):
            raise self.refuse(key, f"a number from {low:,} to {high:,}")
        return float(value)

    def whole(self, key: str, default: int, low: int, high: int) -> int:
        value = self.values.get(key, default)
        if not (is_number(value) and low <= value <= high and value % 1 == 0):
            raise self.refuse(key, f"a whole number from {low:,} to {high:,}")
        return int(value)

    def switch(self, key: str) -> bool:
        if not isinstance(value := self.values.get(key, False), bool):
            raise self.refuse(key, "true or false")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        if not isinstance(value := self.values.get(key, default), str):
            raise self.refuse(key, f'a name in quotes, such as "{next(iter(choices))}"')
        return self._match(value, choices, key)

    def choices(self, key: str, choices: Collection[str], noun: str) -> list[str]:
        value = self.values.get(key, [])
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise self.refuse(key, f'a list of names, such as ["{next(iter(choices))}"]')
        return [self._match(name, choices, noun) for name in names]

    def table(self, key: str, keys: Collection[str]) -> "Fields":
        return Fields(self.values.get(key, {}), keys, f"{self.label}, [{key}]")

    def box(self, key: str, value: Any, counts: tuple[int, ...], size: tuple[int, int]) -> Box:
        """From one of these `counts` of numbers."""
        if not any(are_numbers(value, count) for count in counts):
            forms = {2: "[x, y]", 4: "[left, bottom, right, top]"}
            raise self.refuse(key, " or ".join(forms[count] for count in counts))
        left, bottom, right, top = (value * 2)[:4]
        corners = (left, bottom), (right, top)
        if not all(0 <= x <= size[0] and 0 <= y <= size[1] for x, y in corners):
            raise self.error(f"{key} = {value} is outside the map, which is {size[0]} by {size[1]}")
        if left > right or bottom > top:
            raise self.refuse(key, "in the order [left, bottom, right, top]")
        return float(left), float(bottom), float(right), float(top)

    def _match(self, name: str, known: Collection[str], noun: str) -> str:
        """As in "siege tanks" for SiegeTank, a name may have gaps, and a type may be plural."""
        if name in known:
            return name
        aliases = _OTHER_NAMES | {plain.replace("_", ""): plain for plain in known}
        aliases |= {f"{alias}s": plain for alias, plain in aliases.items() if plain[0].isupper()}
        try:
            return match_name(re.sub(r"[ _-]", "", name), known, noun, aliases)
        except UnknownNameError as cause:
            raise self.error(str(cause)) from None


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def are_numbers(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(map(is_number, value))


def _shown(value: Any) -> str:
    return repr(value)[:60]
