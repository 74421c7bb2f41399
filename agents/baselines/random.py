"""The baseline that pysc2 ships: any available function, with any arguments, all equally likely."""

import numpy as np

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import EnvSpec


class RandomAgent:
    def __init__(self, spec: EnvSpec, seed: int) -> None:
        self._sizes, self._uses = np.array(spec.argument_sizes, int), np.array(spec.uses, bool)
        self._random = np.random.default_rng(seed)

    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        offered_so_far = observation.available.cumsum(-1)
        rank = self._random.integers(offered_so_far[..., -1].clip(min=1))  # a dead unit has none
        function = (offered_so_far > rank[..., None]).argmax(-1)
        arguments = self._random.integers(self._sizes, size=(*function.shape, len(self._sizes)))
        return Action(function, np.where(self._uses[function], arguments, -1))
