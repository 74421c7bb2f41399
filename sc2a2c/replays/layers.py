"""The feature layers that an agent read in an episode. T is steps."""

from typing import NamedTuple

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import EnvSpec, Layer
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS
from sc2a2c.replays.file import Replay


class ReadLayer(NamedTuple):
    where: str  # screen or minimap
    layer: Layer
    values: np.ndarray  # [T, y, x] int16


def layers_in(observations: Observation[np.ndarray], spec: EnvSpec) -> list[ReadLayer]:
    return [
        *_each("screen", list(spec.screen_layers), observations.screen),
        *_each("minimap", list(spec.minimap_layers), observations.minimap),
    ]


def stored_layers(replay: Replay) -> list[ReadLayer]:
    """Only a replay from `--env sc2` holds any."""
    screen, minimap = (
        [table.get(name, Layer(name, 0, False)) for name in map(str, names)]
        for table, names in (
            (SCREEN_LAYERS, replay.header.screen_layers),
            (MINIMAP_LAYERS, replay.header.minimap_layers),
        )
    )
    return [*_each("screen", screen, replay.screen), *_each("minimap", minimap, replay.minimap)]


def _each(where: str, layers: list[Layer], values: np.ndarray) -> list[ReadLayer]:
    """`values[T, layers, y, x]`."""
    return [ReadLayer(where, layer, values[:, place]) for place, layer in enumerate(layers)]
