"""Lets an agent play in an environment of another spec. B is environments, K argument types."""

import numpy as np

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import BASIC_UNIT_FEATURES, SPATIAL_ARGUMENTS, EnvSpec, Layer
from sc2a2c.errors import UserError

_FIX = "make the environment with **agent.gym_settings"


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
    functions = _places(source.function_ids, target.function_ids)[action.function]
    arguments = rescale_points(action.arguments, source.resolution, target.resolution)
    arguments[functions < 0] = -1
    return Action(functions.clip(min=0), arguments)


def translate_observation(
    observation: Observation[np.ndarray], source: EnvSpec, target: EnvSpec
) -> Observation[np.ndarray]:
    """What `target` sees of the same game. A function that `source` lacks is unavailable."""
    if (target.screen_layers or target.minimap_layers) and source.resolution != target.resolution:
        raise UserError(
            f"this agent reads layers of {target.resolution} pixels, not {source.resolution}:"
            f" {_FIX}"
        )
    # The mini-games leave out shields and energy because no unit there has any.
    needed = [name for name in target.unit_features if name in BASIC_UNIT_FEATURES]
    if missing := [name for name in needed if name not in source.unit_features]:
        raise UserError(f"this agent reads the unit feature {missing[0]}: {_FIX}")
    units = _pick(observation.units, source.unit_features, target.unit_features)
    last = observation.last_action
    function, arguments = translate_action(Action(last[:, 0], last[:, 1:]), source, target)
    return observation._replace(
        screen=_layers(observation.screen, source.screen_layers, target.screen_layers),
        minimap=_layers(observation.minimap, source.minimap_layers, target.minimap_layers),
        units=units,
        available=_pick(observation.available, source.function_ids, target.function_ids),
        last_action=np.where(last[:, :1] < 0, -1, np.c_[function, arguments]).astype(last.dtype),
    )


def handicaps(environment: EnvSpec, agent: EnvSpec) -> list[str]:
    """The differences that a translation cannot make up for."""
    missing = [name for name in agent.function_names if name not in environment.function_names]
    found = {
        f"steps {environment.step_loops} loops, not {agent.step_loops}": (
            environment.step_loops != agent.step_loops
        ),
        f"has {environment.resolution} pixels, not {agent.resolution}": (
            environment.resolution != agent.resolution
        ),
        f"lacks {len(missing)} of the agent's functions": bool(missing),
    }
    return [text for text, holds in found.items() if holds]


def _places(items: tuple, among: tuple) -> np.ndarray:
    """Each item's index, or -1."""
    index_of = {item: index for index, item in enumerate(among)}
    return np.array([index_of.get(item, -1) for item in items], np.int64)


def _pick(array: np.ndarray, names: tuple, wanted: tuple) -> np.ndarray:
    """The wanted columns of the last axis, with zeros for those that it lacks."""
    padded = np.concatenate([array, np.zeros((*array.shape[:-1], 1), array.dtype)], -1)
    return padded[..., _places(wanted, names)]


def _layers(planes: np.ndarray, given: tuple[Layer, ...], wanted: tuple[Layer, ...]) -> np.ndarray:
    if missing := [layer.name for layer in wanted if layer not in given]:
        raise UserError(f"this agent reads the layers {', '.join(missing)}: {_FIX}")
    return planes[:, _places(wanted, given)]
