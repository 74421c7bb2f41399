"""Says the same call in the terms of another spec. B is environments, K argument types."""

import functools
from collections.abc import Callable

import numpy as np

from sc2a2c.envs.interface import Action, Observation, View
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS, EnvSpec


def rescale_points(arguments: np.ndarray, source: int, target: int) -> np.ndarray:
    """`arguments[..., K]` with each point moved to the pixel that holds its pixel's centre."""
    arguments = arguments.copy()
    points = arguments[..., SPATIAL_ARGUMENTS]
    y, x = ((2 * along + 1) * target // (2 * source) for along in np.divmod(points, source))
    arguments[..., SPATIAL_ARGUMENTS] = np.where(points < 0, -1, y * target + x)
    return arguments


def translate_action(
    action: Action[np.ndarray], source: EnvSpec, target: EnvSpec
) -> Action[np.ndarray]:
    """The same calls, with `no_op` for a function that `target` lacks."""
    functions = places(source.function_ids, target.function_ids)[action.function]
    arguments = rescale_points(action.arguments, source.resolution, target.resolution)
    arguments[functions < 0] = -1
    return Action(functions.clip(min=0), arguments)


def translate_last_action(last: np.ndarray, source: EnvSpec, target: EnvSpec) -> np.ndarray:
    """An observation's `last_action[B, 1 + K]`."""
    function, arguments = translate_action(Action(last[:, 0], last[:, 1:]), source, target)
    return np.where(last[:, :1] < 0, -1, np.c_[function, arguments]).astype(last.dtype)


def watching(look: Callable[[], Observation[np.ndarray]], theirs: EnvSpec, ours: EnvSpec) -> View:
    """`look` observes in our spec. What is unavailable to the players is so to the watcher too."""

    def view(players: Observation[np.ndarray]) -> Observation[np.ndarray]:
        return (
            look()
            .rows(slice(len(players.clock)))
            ._replace(
                available=pick_columns(players.available, theirs.function_ids, ours.function_ids),
                clock=players.clock,
                last_action=translate_last_action(players.last_action, theirs, ours),
            )
        )

    return view


@functools.lru_cache(maxsize=32)  # an agent asks at every step
def places(items: tuple, among: tuple) -> np.ndarray:
    """Each item's index, or -1."""
    index_of = {item: index for index, item in enumerate(among)}
    return np.array([index_of.get(item, -1) for item in items], np.int64)


def pick_columns(array: np.ndarray, names: tuple, wanted: tuple) -> np.ndarray:
    """The wanted columns of the last axis, with zeros for those that it lacks."""
    padded = np.concatenate([array, np.zeros((*array.shape[:-1], 1), array.dtype)], -1)
    return padded[..., places(wanted, names)]
