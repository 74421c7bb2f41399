"""Reads `--vary`, and lists the points of the grid with a folder's name for each."""

import collections
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sc2a2c.config.options import ALIASES, as_typed, flag_fields, read_options, user_path
from sc2a2c.config.settings import Config
from sc2a2c.envs.names import match_name
from sc2a2c.errors import UserError

MAX_RUNS = 1000
CONFIG = "config"  # a file of settings, which may vary like a setting
_LONGEST_NAME = 200  # bytes; file systems allow 255, and a log's name is longer
_UNSAFE = re.compile(r"[^\w.+-]+")


def read_grid(varied: Sequence[str], fixed: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The checked settings of each point, by its folder's name. The seed changes slowest, so that
    a sweep that is stopped early has tried every setting.
    """
    axes: dict[str, list[dict[str, Any]]] = {}
    for name, values in map(_read_axis, varied):
        if name in axes or name in fixed:
            raise UserError(f"{name} is given twice: put all its values in one --vary")
        axes[name] = values
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise UserError(f"this grid has {count:,} runs, and the limit is {MAX_RUNS:,}")
    order = sorted(axes, key=lambda name: name != "seed")
    rows = itertools.product(*(axes[name] for name in order))
    points = [dict(pair for value in row for pair in value.items()) for row in rows]
    names = [_folder_name(point) for point in points]
    name, uses = collections.Counter(name.casefold() for name in names).most_common(1)[0]
    if uses > 1:
        raise UserError(f"two runs would share the folder {name}: give each value of --vary once")
    return dict(zip(names, points, strict=True))


def _read_axis(text: str) -> tuple[str, list[dict[str, Any]]]:
    """A value may give two settings, as a list of maps does."""
    typed, _, listed = text.partition("=")
    words = [word.strip() for word in listed.split(",")]
    if not all(words):
        raise UserError(f"--vary takes a setting and its values, as in seed=1,2,3, not {text!r}")
    fields = {field.name: field for field in flag_fields(Config)}
    if (name := match_name(typed, [*fields, CONFIG], "setting", ALIASES)) == CONFIG:
        return name, [{name: word} for word in words]
    is_number = fields[name].metadata["within"]
    if is_number and any(re.fullmatch(r"0\d\d", word) for word in words):
        raise UserError(f"in --vary {text}, commas separate the values: write 1000000 or 1M")
    if isinstance(fields[name].default, tuple):
        words = [word.replace("+", " ") for word in words]
    elif fields[name].metadata["rest"]:
        words = [word if user_path(word).is_file() else word.replace("+", ",") for word in words]
    return name, [read_options(Config, {name: word}) for word in words]


def _folder_name(point: Mapping[str, Any]) -> str:
    """The same whatever the order of the flags, and valid on Windows too."""
    parts = []
    for name in sorted(point.keys() - {"other_maps"}, key=lambda name: (name == "seed", name)):
        text = as_typed(point[name])
        if name in ("map", CONFIG):
            others = point.get("other_maps", ()) if name == "map" else ()
            text = "+".join(Path(one).stem for one in (point[name], *others))
        parts.append(f"{name}={_UNSAFE.sub('.', text)}")
    if len((folder := ",".join(parts)).encode()) > _LONGEST_NAME:
        raise UserError(f"the folder's name {folder} is too long: split the grid into two sweeps")
    return folder
