"""Observations and actions as the Gymnasium environments give and take them. B is environments."""

from collections.abc import Mapping

import numpy as np

from sc2a2c.envs.interface import Action, Observation, allocate_observation
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS, EnvSpec, point_to_index
from sc2a2c.errors import UserError

Arrays = dict[str, np.ndarray]


class GymObservation(Arrays):
    """A dict that knows its environment's spec, so that an agent with another can read it."""

    def __init__(self, arrays: Mapping[str, np.ndarray], spec: EnvSpec) -> None:
        super().__init__(arrays)
        self.spec = spec


def to_dict(observation: Observation[np.ndarray], max_units: int) -> Arrays:
    """A copy of every part that is not empty, each `[B, ...]`."""
    parts = observation._asdict() | {
        "units": observation.units[:, :max_units],
        "unit_count": observation.unit_count.clip(max=max_units)[:, None],
        "available": observation.available.astype(np.int8),
        "clock": observation.clock[:, None],
    }
    return {name: array.copy() for name, array in parts.items() if array.size}


def from_dict(arrays: Mapping[str, np.ndarray], spec: EnvSpec) -> Observation[np.ndarray]:
    """The inverse of `to_dict`. Raises `UserError` if the arrays are not of this spec."""
    if arrays["player"].dtype.kind == "f":
        raise UserError("the agent scales its own observations: make the environment unscaled")
    parts = []
    for name, like in allocate_observation(spec, len(arrays["player"]))._asdict().items():
        given = arrays.get(name) if like.size else like
        if given is not None and like.ndim == 1:
            given = given.reshape(-1)
        free = 1 + (name == "units")  # the unit list may have any number of rows
        if given is None or given.shape[free:] != like.shape[free:]:
            raise UserError(
                f"the observation's {name!r} is not what this agent reads: make the environment"
                " with **agent.gym_settings"
            )
        parts.append(given.astype(like.dtype, copy=False))
    return Observation(*parts)


def action_sizes(spec: EnvSpec) -> list[int]:
    """The function, then each argument that some function takes. A point is x, then y."""
    sizes = [len(spec.function_ids)]
    for argument in spec.used_arguments:
        is_point = argument in SPATIAL_ARGUMENTS
        sizes += [spec.resolution] * 2 if is_point else [spec.argument_sizes[argument]]
    return sizes


def to_action(numbers: np.ndarray, spec: EnvSpec, used: tuple[int, ...]) -> Action[np.ndarray]:
    """`numbers[B, N]` as an action. `used` is `spec.used_arguments`, which is slow to work out."""
    columns, size = iter(numbers.T.astype(np.int64)), spec.resolution
    functions, arguments = next(columns), np.full((len(numbers), len(spec.argument_sizes)), -1)
    for argument in used:
        values = next(columns)
        if argument in SPATIAL_ARGUMENTS:
            x, y = values, next(columns)
            # Or an x past the edge would name a pixel of another row.
            is_inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < size)
            values = np.where(is_inside, point_to_index(x, y, size), -1)
        arguments[:, argument] = values
    return Action(functions, arguments)


def to_numbers(action: Action[np.ndarray], spec: EnvSpec) -> np.ndarray:
    """The inverse of `to_action`, with 0 for the arguments that the function does not take."""
    columns = [action.function]
    for argument in spec.used_arguments:
        values = action.arguments[:, argument].clip(min=0)
        is_point = argument in SPATIAL_ARGUMENTS
        columns += np.divmod(values, spec.resolution)[::-1] if is_point else [values]
    return np.stack(columns, -1)
