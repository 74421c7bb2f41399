"""Scales observations to float32 in [-1, 1] by fixed divisors, for a neural network."""

import numpy as np

from sc2a2c.envs.spec import ENEMY, PLAYER, SCREEN_WIDTH, EnvSpec, Layer
from sc2a2c.envs.tables import FUNCTION_IDS
from sc2a2c.playing.gym_format import Arrays

# Each number is divided by its largest usual value.
_LINEAR = {
    "alliance": ENEMY, "x": SCREEN_WIDTH, "y": SCREEN_WIDTH, "order_x": SCREEN_WIDTH,
    "order_y": SCREEN_WIDTH, "radius": 3, "cooldown": 48, "order_count": 12, "energy": 200,
    "order_function": len(FUNCTION_IDS), "player_id": 16,
}  # fmt: skip
# These span orders of magnitude, so log(1 + value) is divided by log(1 + largest).
_LOGARITHMIC = {
    "unit_type": 2000, "health": 2000, "health_max": 2000, "shield": 2000, "shield_max": 2000,
    "minerals": 20_000, "vespene": 20_000, "unit_count": 384,
    **dict.fromkeys(PLAYER._fields[PLAYER.food_used :], 200),
}  # fmt: skip
_FEW_VALUES = 256  # a layer with more is logarithmic


class Scaler:
    def __init__(self, spec: EnvSpec) -> None:
        last_action = [len(spec.function_ids), *spec.argument_sizes]
        self._rules = {
            "screen": _of_layers(spec.screen_layers),
            "minimap": _of_layers(spec.minimap_layers),
            "units": _of_columns(spec.unit_features),
            "unit_count": _of_columns(("unit_count",)),
            "player": _of_columns(PLAYER._fields),
            "last_action": (np.array(last_action, np.float32), np.array(False)),
        }

    def __call__(self, arrays: Arrays) -> Arrays:
        """Shapes stay as they are, and so do zeros, and the -1 of an unused argument."""
        scaled = dict(arrays)
        for name in arrays.keys() & self._rules.keys():
            values, (divisors, is_log) = arrays[name].astype(np.float32), self._rules[name]
            scaled[name] = np.where(is_log, np.log1p(abs(values)), values) / divisors
            if name == "last_action":
                scaled[name][values < 0] = -1
        return {k: v if k == "available" else v.clip(-1, 1) for k, v in scaled.items()}


def _of_columns(names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    largest = [_LOGARITHMIC.get(name) or _LINEAR.get(name, 1) for name in names]
    return _rule(largest, [name in _LOGARITHMIC for name in names])


def _of_layers(layers: tuple[Layer, ...]) -> tuple[np.ndarray, np.ndarray]:
    largest = [layer.scale - 1 for layer in layers]
    divisors, is_log = _rule(largest, [layer.scale > _FEW_VALUES for layer in layers])
    return divisors[:, None, None], is_log[:, None, None]


def _rule(largest: list, is_log: list[bool]) -> tuple[np.ndarray, np.ndarray]:
    return np.where(is_log, np.log1p(largest), largest).astype(np.float32), np.array(is_log, bool)
