"""Objectives: each composes returns, a baseline, a policy term and regularisers."""

from agents.objectives.base import Objective
from agents.objectives.policy_gradient import A2C, PPO, Reinforce
from agents.objectives.qcritic import QCritic

OBJECTIVES: dict[str, type[Objective]] = {
    "a2c": A2C,
    "ppo": PPO,
    "reinforce": Reinforce,
    "qcritic": QCritic,
}
