"""The baseline that gives no orders. Its units still do whatever they do by themselves."""

import numpy as np

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import ARGUMENT
from sc2a2c.envs.team import NO_OP


class IdleAgent:
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        count = len(starts)
        return Action(np.zeros(count, np.int64), np.full((count, len(ARGUMENT)), -1))


class IdleTeam:
    def act(self, observation: Observation[np.ndarray], starts: np.ndarray) -> Action[np.ndarray]:
        agents = observation.available.shape[:2]
        return Action(np.full(agents, NO_OP), np.zeros((*agents, 0), np.int64))
