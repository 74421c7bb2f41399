"""Lets an agent play in an environment of another spec. B is environments, K argument types."""

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import BASIC_UNIT_FEATURES, EnvSpec, Layer
from sc2a2c.envs.translation import pick_columns, places, translate_last_action
from sc2a2c.errors import UserError

_FIX = "make the environment with **agent.gym_settings"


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
    units = pick_columns(observation.units, source.unit_features, target.unit_features)
    return observation._replace(
        screen=_layers(observation.screen, source.screen_layers, target.screen_layers),
        minimap=_layers(observation.minimap, source.minimap_layers, target.minimap_layers),
        units=units,
        available=pick_columns(observation.available, source.function_ids, target.function_ids),
        last_action=translate_last_action(observation.last_action, source, target),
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


def _layers(planes: np.ndarray, given: tuple[Layer, ...], wanted: tuple[Layer, ...]) -> np.ndarray:
    if missing := [layer.name for layer in wanted if layer not in given]:
        raise UserError(f"this agent reads the layers {', '.join(missing)}: {_FIX}")
    return planes[:, places(wanted, given)]
