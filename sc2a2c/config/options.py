"""Declares an option once: its type, limits and help serve flags, config files and the docs."""

import dataclasses
import decimal
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from sc2a2c.envs.names import UnknownNameError, match_name
from sc2a2c.errors import UserError

Value = TypeVar("Value")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def option(
    default: Value,
    text: str,
    *,
    within: tuple[float, float] | None = None,
    choices: Collection[str] = (),
    noun: str = "",
    file_suffix: str = "",
) -> Value:
    """A dataclass field of its default's type. `noun` is what an error calls one of the choices.

    A value that ends in `file_suffix` is taken as a path, beside the choices.
    """
    metadata = {"help": text, "within": within, "choices": choices, "noun": noun}
    metadata["file_suffix"] = file_suffix.lower()
    return dataclasses.field(default=default, metadata=metadata)


def read_options(options: type, raw: Mapping[str, Any], source: str = "") -> dict[str, Any]:
    """Check and convert values from TOML or the command line. `source` names a file in errors."""
    fields = {field.name: field for field in dataclasses.fields(options)}
    values: dict[str, Any] = {}
    try:
        for key, value in raw.items():
            name = match_name(key, fields, "setting")
            if name in values:
                raise UserError(f"{name} is given twice")
            values[name] = _convert(fields[name], value)
    except (UserError, UnknownNameError) as error:
        raise UserError(f"{source}: {error}" if source else str(error)) from None
    return values


def user_path(text: str | os.PathLike[str]) -> Path:
    """With ~ expanded. pathlib's own raises on a name such as ~replays."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _convert(field: dataclasses.Field[Any], value: Any) -> Any:
    if isinstance(field.default, bool):
        if str(value).strip().lower() not in _TRUTH:
            raise _refusal(field, "true or false", value)
        return _TRUTH[str(value).strip().lower()]
    if isinstance(field.default, int | float):
        return _number(field, value)
    if isinstance(field.default, tuple):
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        if not isinstance(names, list | tuple):
            raise _refusal(field, "a list of names", value)
        return tuple(dict.fromkeys(_name(field, name) for name in names))
    return _name(field, value)


def _name(field: dataclasses.Field[Any], value: Any) -> str:
    if not isinstance(value, str):
        raise _refusal(field, "a name", value)
    choices, suffix = field.metadata["choices"], field.metadata["file_suffix"]
    if suffix and value.lower().endswith(suffix):
        return str(user_path(value).absolute())
    return match_name(value, choices, field.metadata["noun"] or field.name) if choices else value


def _number(field: dataclasses.Field[Any], value: Any) -> int | float:
    """Takes `1e6` and `1_000_000` for a count."""
    whole = isinstance(field.default, int)
    low, high = field.metadata["within"]
    try:
        number = decimal.Decimal(str(value))
        if low <= float(number) <= high and (not whole or number == int(number)):
            return int(number) if whole else float(number)
    except (decimal.InvalidOperation, ValueError):
        pass
    raise _refusal(field, f"a {'whole ' * whole}number from {low:,} to {high:,}", value)


def _refusal(field: dataclasses.Field[Any], wanted: str, value: Any) -> UserError:
    return UserError(f"{field.name} must be {wanted}, not {repr(value)[:80]}")
