"""Packs feature layers for layers.js, with a colour and a name for each value. T is steps."""

import base64
import colorsys
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN
from sc2a2c.rendering.looks import look_of, mix
from sc2a2c.rendering.style import COLOURS, SIDE_COLOURS
from sc2a2c.replays.layers import ReadLayer

_MOST_BYTES = 2**27  # of all layers, once the browser has unpacked them
_GOLDEN = 0.618  # of the circle of hues, so that values in a row differ most
_NAMES = {
    "player_relative": {OWN: "own", NEUTRAL: "neutral", ENEMY: "enemy"},
    "visibility_map": {1: "seen before", 2: "in sight"},
}


def describe_layers(layers: Sequence[ReadLayer]) -> dict[str, Any] | None:
    """An episode that has too many for a page keeps those of one step in each `stride`."""
    if not layers:
        return None
    stride = -(-sum(one.values.nbytes for one in layers) // _MOST_BYTES)
    steps, size, _ = layers[0].values.shape
    planes = [_describe(one._replace(values=one.values[::stride])) for one in layers]
    return {"steps": steps, "size": size, "stride": stride, "planes": planes}


def _describe(read: ReadLayer) -> dict[str, Any]:
    values = read.values.astype("<u2", order="C")
    # Little changes from one step to the next, so the changes pack far better. They wrap round.
    changes = np.diff(values, axis=0, prepend=np.zeros_like(values[:1]))
    present = np.unique(values[changes != 0]).tolist()
    return {
        "name": read.layer.name,
        "where": read.where,
        "categorical": read.layer.categorical,
        "key": _key(read, [value for value in present if value]),
        "changes": base64.b64encode(zlib.compress(changes.data)).decode(),
    }


def _key(read: ReadLayer, values: list[int]) -> list[tuple[int, str, str]]:
    """Each of those values with its colour and its name. 0 has the backdrop's colour."""
    name = read.layer.name
    if not read.layer.categorical:
        # A root, or beside a mineral field's life all units would look alike.
        shades = (mix(COLOURS["bar"], COLOURS["heat"], (v / values[-1]) ** 0.5) for v in values)
        return [(value, shade, str(value)) for value, shade in zip(values, shades, strict=True)]
    colours = SIDE_COLOURS if name == "player_relative" else {}
    names = _NAMES.get(name, {})
    if name == "unit_type":
        names = {value: look_of(value, OWN, False).name for value in values}
    return [
        (value, colours.get(value, _hue(place)), names.get(value, str(value)))
        for place, value in enumerate(values)
    ]


def _hue(place: int) -> str:
    channels = colorsys.hsv_to_rgb((0.35 + place * _GOLDEN) % 1, 0.6, 0.95)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
