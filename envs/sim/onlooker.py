"""Shows the games of a `SimEnv` to an agent that has another spec than their player."""

import numpy as np

from sc2a2c.envs.interface import Observation, allocate_observation
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.pages import untouched_zeros
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.translation import pick_columns, translate_last_action


class Onlooker:
    def __init__(self, env: SimEnv, spec: EnvSpec) -> None:
        self._env, self._spec, self._arrays = env, spec, kernels.spec_arrays(spec)
        self._seen = allocate_observation(spec, env.count, untouched_zeros)
        self._everyone = np.ones(env.count, np.bool_)

    def __call__(self, players: Observation[np.ndarray]) -> Observation[np.ndarray]:
        """The present moment. What is unavailable in the player's observation is so here too."""
        kernels.observe(self._env.worlds, self._arrays, self._seen, self._everyone)
        theirs, ours = self._env.spec, self._spec
        return self._seen._replace(
            available=pick_columns(players.available, theirs.function_ids, ours.function_ids),
            last_action=translate_last_action(players.last_action, theirs, ours),
        )
