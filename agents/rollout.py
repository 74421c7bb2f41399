"""Plays T steps of B games, and keeps what learning needs."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.policy import Policy, join_in_time, to_arrays, to_tensors
from envs.interface import Action, Observation, Step, VecEnv
from networks.base import State


class Rollout(NamedTuple):
    observation: Observation[Tensor]  # [T, B]
    starts: Tensor  # [T, B] bool
    state: State  # before the first step
    action: Action[Tensor]  # [T, B]
    rewards: Tensor  # [T, B]
    ends: Tensor  # [T, B] bool
    next_values: Tensor  # [T, B], as `lambda_returns` takes them
    scores: list[int]  # of the episodes that ended


class Collector:
    def __init__(self, env: VecEnv, policy: Policy, seed: int) -> None:
        self._env, self._policy = env, policy
        self._generator = torch.Generator(policy.device).manual_seed(seed)
        self._observation = to_tensors(env.reset(seed), policy.device)
        self._starts = self._tensor(np.ones((1, env.count), np.bool_))
        self._state = policy.initial_state(env.count)

    @torch.no_grad()
    def collect(self, length: int) -> Rollout:
        first_state = self._state
        observations, starts, actions, values, rewards, final_values = [], [], [], [], [], []
        scores: list[int] = []
        for _ in range(length):
            observations.append(self._observation)
            starts.append(self._starts)
            distribution, value, self._state = self._policy(
                self._observation, self._starts, self._state
            )
            actions.append(distribution.sample(self._generator))
            values.append(value)
            step = self._env.step(to_arrays(actions[-1]))
            rewards.append(self._tensor(step.reward[None]))
            final_values.append(self._final_values(step))
            scores += step.score[step.done].tolist()
            self._observation = to_tensors(step.observation, self._policy.device)
            self._starts = self._tensor(step.done[None])
        values.append(self._policy(self._observation, self._starts, self._state)[1])
        ends = torch.cat([*starts[1:], self._starts])
        return Rollout(
            observation=join_in_time(observations),
            starts=torch.cat(starts),
            state=first_state,
            action=Action(*(torch.cat(parts) for parts in zip(*actions, strict=True))),
            rewards=torch.cat(rewards),
            ends=ends,
            next_values=torch.where(ends, torch.cat(final_values), torch.cat(values[1:])),
            scores=scores,
        )

    def state_dict(self) -> dict[str, Any]:
        return {
            "env": self._env.snapshot(),
            "device": self._policy.device.type,
            "generator": self._generator.get_state(),
            "starts": self._starts,
            "state": list(self._state),
        }

    def load_state_dict(self, saved: dict[str, Any]) -> bool:
        """Go on exactly where the saved games stood. False if they cannot be restored."""
        device = self._policy.device
        observation = self._env.restore(saved["env"])
        if observation is None:
            return False
        if saved["device"] == device.type:
            self._generator.set_state(saved["generator"])
        self._observation = to_tensors(observation, device)
        self._starts = saved["starts"].to(device)
        self._state = tuple(part.to(device) for part in saved["state"])
        return True

    def _final_values(self, step: Step) -> Tensor:
        """`[1, B]`: what is still to come where an episode has ended."""
        values = torch.zeros(self._starts.shape, device=self._policy.device)
        if self._policy.network.sees_clock or not step.truncated.any():
            return values
        final = to_tensors(step.final_observation, self._policy.device)
        estimates = self._policy(final, torch.zeros_like(self._starts), self._state)[1]
        return torch.where(self._tensor(step.truncated[None]), estimates, values)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.copy()).to(self._policy.device)
