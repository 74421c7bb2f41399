"""Takes checked values out of a TOML table, whose keys may be in any letter case."""

from collections.abc import Collection
from typing import Any

from sc2a2c.envs.names import UnknownNameError, match_name
from sc2a2c.envs.scenario.schema import ScenarioError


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

    def _match(self, name: str, known: Collection[str], noun: str) -> str:
        """As in "spine crawler" for SpineCrawler, the gaps between words are optional."""
        squeezed = name.replace(" ", "").replace("_", "")
        try:
            return match_name(name if "_" in "".join(known) else squeezed, known, noun)
        except UnknownNameError as cause:
            raise self.error(str(cause)) from None


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def are_numbers(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(map(is_number, value))


def _shown(value: Any) -> str:
    return repr(value)[:60]
