"""Refuses settings that cannot fit in memory, before the system kills the process for them."""

import psutil

from sc2a2c.config.schema import Config
from sc2a2c.envs.sim.state import WORLD
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError

_FLOAT = 4
# Low estimates, in floats for each pixel, so that what can run is never refused.
_FULLYCONV_ACTIVATIONS = 250
_FULLYCONV_DENSE = 75 * 256 * 3  # its weights, their gradient and the optimiser's state
_HEAD_ACTIVATIONS = 3


def check_memory(config: Config, spec: EnvSpec) -> None:
    pixels, samples = spec.resolution**2, config.envs * config.rollout // config.minibatches
    if config.network == "fullyconv":
        floats = pixels * (samples * _FULLYCONV_ACTIVATIONS + _FULLYCONV_DENSE)
    else:
        floats = pixels * samples * _HEAD_ACTIVATIONS
    needed, present = floats * _FLOAT + config.envs * WORLD.itemsize, psutil.virtual_memory().total
    if needed > present:
        raise UserError(
            f"these settings need at least {needed / 1e9:,.0f} GB of memory, and this machine has"
            f" {present / 1e9:,.0f} GB. Lower --res, --envs or --rollout."
        )
