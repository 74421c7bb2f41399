"""Plays T steps of B environments, and keeps what learning needs on the network's device."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.policy import Policy
from sc2a2c.agents.transfer import join_in_time, to_arrays, to_tensors, upload
from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.networks.base import State


class Rollout(NamedTuple):
    observation: Observation[Tensor]  # [T, B]
    starts: Tensor  # [T, B] bool
    state: State  # before the first step
    action: Action[Tensor]  # [T, B]
    log_probs: Tensor  # [T, B, 1 + K] of each head's choice; [T, B, 0] unless they were kept
    values: Tensor  # [T, B]
    rewards: Tensor  # [T, B]
    ends: Tensor  # [T, B] bool: no return goes on past this step
    next_values: Tensor  # [T, B], as `lambda_returns` takes them
    valid: Tensor  # [T, B] bool: false for padding, and where an environment broke
    scores: list[int]  # of the episodes that ended
    steps: int  # without the padding
    restarts: int  # environments that broke and were replaced
    wins: int = 0  # among the episodes that ended


class _Turn(NamedTuple):
    """One step of every environment: `[1, B]` tensors, then `[B]` arrays."""

    observation: Observation[Tensor]
    starts: Tensor
    action: Action[Tensor]
    log_probs: Tensor
    value: Tensor
    final_value: Tensor
    reward: np.ndarray
    score: np.ndarray
    scored: np.ndarray
    broken: np.ndarray
    won: np.ndarray


class Collector:
    def __init__(
        self,
        env: VecEnv,
        policy: Policy,
        seed: int,
        *,
        target: Policy | None = None,
        keep_log_probs: bool = False,
    ) -> None:
        """With a `target`, returns bootstrap from its values instead of the policy's."""
        self._env, self._policy, self._seed = env, policy, seed
        self._target, self._keep_log_probs = target or policy, keep_log_probs
        self._generator = torch.Generator(policy.device).manual_seed(seed)
        self._state = policy.initial_state(env.count)
        self._reset()

    @torch.no_grad()
    def collect(self, length: int) -> Rollout:
        state = self._state
        turns = [self._take_turn() for _ in range(length)]
        played = np.ones((length, self._env.count), np.bool_)
        return self._join(turns, state, played, ~np.stack([t.broken for t in turns]), length)

    @torch.no_grad()
    def collect_episodes(self, chunk: int) -> Rollout:
        """One whole episode of each environment, all started together, and padded to the longest.

        `chunk` is the most steps that go through a network at once.
        """
        if not self._starts.all():
            self._seed += 2  # keeps the parity that sets training's seeds apart
            self._reset()
        state, turns, played = self._state, [], []
        running, whole = np.ones((2, self._env.count), np.bool_)
        while running.any():
            turns.append(turn := self._take_turn())
            played.append(running)
            whole = whole & ~(turn.broken & running)
            running = running & ~(turn.scored | turn.broken)
        return self._join(turns, state, np.stack(played), np.stack(played) & whole, chunk)

    def state_dict(self) -> dict[str, Any]:
        return {
            "env": self._env.snapshot(),
            "seed": self._seed,
            "device": self._policy.device.type,
            "generator": self._generator.get_state(),
            "starts": torch.from_numpy(self._starts[None]),
            "state": [part.cpu() for part in self._state],
        }

    def load_state_dict(self, saved: dict[str, Any]) -> bool:
        """Go on exactly where the saved episodes stood. False if they cannot be restored."""
        device = self._policy.device
        observation = self._env.restore(saved["env"])
        if observation is None:
            return False
        if saved["device"] == device.type:
            self._generator.set_state(saved["generator"])
        self._seed = saved.get("seed", self._seed)
        self._observation = to_tensors(observation, device)
        self._starts = saved["starts"][0].numpy()
        self._state = tuple(part.to(device) for part in saved["state"])
        return True

    def _reset(self) -> None:
        self._observation = to_tensors(self._env.reset(self._seed), self._policy.device)
        self._starts = np.ones(self._env.count, np.bool_)

    def _take_turn(self) -> _Turn:
        observation, starts = self._observation, self._upload(self._starts[None])
        distribution, output, self._state = self._policy(observation, starts, self._state)
        if self._keep_log_probs:
            action, log_probs = distribution.sample_with_log_probs(self._generator)
        else:
            action = distribution.sample(self._generator)
            log_probs = output.value.new_zeros(*starts.shape, 0)
        step = self._env.step(to_arrays(action))
        self._observation = to_tensors(step.observation, self._policy.device)
        self._starts = step.done
        results = step.reward.copy(), step.score.copy(), step.scored, step.broken.copy()
        values = output.value, self._final_values(step)
        return _Turn(observation, starts, action, log_probs, *values, *results, step.won.copy())

    def _final_values(self, step: Step) -> Tensor:
        """`[1, B]`: what is still to come where an episode has ended."""
        values = torch.zeros(1, self._env.count, device=self._policy.device)
        if self._policy.network.sees_clock or not step.truncated.any():
            return values
        final = to_tensors(step.final_observation, self._policy.device)
        estimates = self._target(final, values.bool(), self._state)[1].value
        return torch.where(self._upload(step.truncated[None]), estimates, values)

    def _join(
        self, turns: list[_Turn], state: State, played: np.ndarray, valid: np.ndarray, chunk: int
    ) -> Rollout:
        scored = np.stack([turn.scored for turn in turns])
        broken = np.stack([turn.broken for turn in turns])
        ends = scored | broken
        ends[:-1] |= broken[1:]  # the step before bootstraps, as at the end of a rollout
        values = torch.cat([turn.value for turn in turns])
        estimates = values if self._target is self._policy else self._reread(turns, state, chunk)
        last = self._target(self._observation, self._upload(self._starts[None]), self._state)[1]
        final_values = torch.cat([turn.final_value for turn in turns])
        later_values = torch.cat([estimates[1:], last.value])
        return Rollout(
            observation=join_in_time([turn.observation for turn in turns]),
            starts=torch.cat([turn.starts for turn in turns]),
            state=state,
            action=Action(*map(torch.cat, zip(*(turn.action for turn in turns), strict=True))),
            log_probs=torch.cat([turn.log_probs for turn in turns]),
            values=values,
            rewards=self._upload(np.stack([turn.reward for turn in turns])),
            ends=self._upload(ends),
            next_values=torch.where(self._upload(scored), final_values, later_values),
            valid=self._upload(valid),
            scores=np.stack([turn.score for turn in turns])[scored & played].tolist(),
            steps=int(played.sum()),
            restarts=int(broken.sum()),
            wins=int(np.stack([turn.won for turn in turns])[scored & played].sum()),
        )

    def _reread(self, turns: list[_Turn], state: State, chunk: int) -> Tensor:
        """The target's values `[T, B]`."""
        values = []
        for first in range(0, len(turns), chunk):
            some = turns[first : first + chunk]
            observation = join_in_time([turn.observation for turn in some])
            _, output, state = self._target(observation, torch.cat([t.starts for t in some]), state)
            values.append(output.value)
        return torch.cat(values)

    def _upload(self, array: np.ndarray) -> Tensor:
        return upload(array, self._policy.device)
