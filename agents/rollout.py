"""Plays T steps of B environments, and keeps what learning needs on the network's device."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.array_actor import ArrayActor
from sc2a2c.agents.buffer import RolloutBuffer
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.stopwatch import Stopwatch
from sc2a2c.agents.transfer import to_arrays, upload
from sc2a2c.envs.interface import Action, Observation, Step, VecEnv
from sc2a2c.networks.base import State
from sc2a2c.networks.transfer import share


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


class _Estimates(NamedTuple):
    """What the network gave at one step, as `[1, B]` tensors that stay on its device."""

    log_probs: Tensor
    value: Tensor
    final_value: Tensor  # what is still to come where an episode has ended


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
        self._zeros = torch.zeros(1, env.count, device=policy.device)
        self._no_log_probs = torch.zeros(1, env.count, 0, device=policy.device)
        self._reset()
        self.stopwatch = Stopwatch()

    @torch.no_grad()
    def collect(self, length: int) -> Rollout:
        state, buffer, actor = self._state, self._new_buffer(length), self._policy.array_actor()
        estimates = [self._take_turn(buffer, actor) for _ in range(length)]
        played = np.ones((length, self._env.count), np.bool_)
        return self._finish(buffer, actor, estimates, state, played, ~buffer.played.broken, length)

    @torch.no_grad()
    def collect_episodes(self, chunk: int) -> Rollout:
        """One whole episode of each environment, all started together, and padded to the longest.

        `chunk` is the most steps that go through a network at once.
        """
        if not self._starts.all():
            self._seed += 2  # keeps the parity that sets training's seeds apart
            self._reset()
        state, buffer, estimates, played = self._state, self._new_buffer(chunk), [], []
        running, whole = np.ones((2, self._env.count), np.bool_)
        actor = self._policy.array_actor()
        while running.any():
            estimates.append(self._take_turn(buffer, actor))
            played.append(running)
            whole = whole & ~(buffer.played.broken[-1] & running)
            running = running & ~self._starts
        mask = np.stack(played)
        return self._finish(buffer, actor, estimates, state, mask, mask & whole, chunk)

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
        self._state = tuple(part.to(device) for part in saved["state"])
        self._observe(observation, saved["starts"][0].numpy())
        return True

    def _reset(self) -> None:
        self._observe(self._env.reset(self._seed), np.ones(self._env.count, np.bool_))

    def _observe(self, observation: Observation[np.ndarray], starts: np.ndarray) -> None:
        """The arrays are the environment's own, and last until its next step."""
        self._observation, self._starts = observation, starts
        self._features = self._policy.network.extract_features(observation, starts, self._state)

    def _new_buffer(self, steps: int) -> RolloutBuffer:
        """A new one each time, so that a rollout stays as it was for whoever keeps it."""
        return RolloutBuffer(self._env.spec, self._env.count, steps, self._policy.device)

    def _take_turn(self, buffer: RolloutBuffer, actor: ArrayActor | None) -> _Estimates:
        buffer.add_observation(self._observation, self._starts, self._features)
        taken, log_probs, value = self._act_on_arrays(actor) if actor else self._act(buffer)
        self.stopwatch.lap("acting")
        step = self._env.step(taken)
        self.stopwatch.lap("environments")
        self._observe(step.observation, step.done)
        self.stopwatch.lap("features")
        buffer.add_step(taken, step)
        return _Estimates(log_probs, value, self._final_values(step))

    def _act(self, buffer: RolloutBuffer) -> tuple[Action[np.ndarray], Tensor, Tensor]:
        """The action, and its log-probabilities and the value as `_Estimates` holds them."""
        distribution, output, self._state = self._policy(*buffer.latest(), self._state)
        if self._keep_log_probs:
            action, log_probs = distribution.sample_with_log_probs(self._generator)
        else:
            action, log_probs = distribution.sample(self._generator), self._no_log_probs
        return to_arrays(action), log_probs, output.value

    def _act_on_arrays(self, actor: ArrayActor) -> tuple[Action[np.ndarray], Tensor, Tensor]:
        turn = actor.act(self._observation, self._features, self._state, self._generator)
        self._state, keeps = turn.state, self._keep_log_probs
        log_probs = torch.from_numpy(turn.log_probs[None]) if keeps else self._no_log_probs
        return turn.action, log_probs, torch.from_numpy(turn.value[None])

    def _last_value(self, buffer: RolloutBuffer, actor: ArrayActor | None) -> Tensor:
        """`[1, B]`: the target's, of the observation that the rollout ends in."""
        if actor and self._target is self._policy:
            return torch.from_numpy(actor.value(self._observation, self._features, self._state))[
                None
            ]
        buffer.add_observation(self._observation, self._starts, self._features)
        return self._target(*buffer.latest(), self._state)[1].value

    def _final_values(self, step: Step) -> Tensor:
        if self._policy.network.sees_clock or not step.truncated.any():
            return self._zeros
        goes_on = np.zeros(self._env.count, np.bool_)
        estimates = self._target.read(step.final_observation, goes_on, self._state)[1].value
        return estimates.where(upload(step.truncated[None], self._policy.device), 0.0)

    def _finish(
        self,
        buffer: RolloutBuffer,
        actor: ArrayActor | None,
        estimates: list[_Estimates],
        state: State,
        played: np.ndarray,
        valid: np.ndarray,
        chunk: int,
    ) -> Rollout:
        steps, device = buffer.played, self._policy.device
        ends, counted = steps.scored | steps.broken, steps.scored & played
        ends[:-1] |= steps.broken[1:]  # the step before bootstraps, as at the end of a rollout
        log_probs, values, final_values = map(torch.cat, zip(*estimates, strict=True))
        targets = values if self._target is self._policy else self._reread(buffer, state, chunk)
        later_values = torch.cat([targets[1:], self._last_value(buffer, actor)])
        rollout = Rollout(
            *buffer.observations(0, buffer.length),
            state=state,
            action=Action(share(steps.function, device), share(steps.arguments, device)),
            log_probs=log_probs,
            values=values,
            rewards=share(steps.reward, device),
            ends=share(ends, device),
            next_values=torch.where(share(steps.scored, device), final_values, later_values),
            valid=share(valid, device),
            scores=steps.score[counted].tolist(),
            steps=int(played.sum()),
            restarts=int(steps.broken.sum()),
            wins=int(steps.won[counted].sum()),
        )
        self.stopwatch.lap("acting")
        return rollout

    def _reread(self, buffer: RolloutBuffer, state: State, chunk: int) -> Tensor:
        """The target's values `[T, B]`."""
        values = []
        for first in range(0, buffer.length, chunk):
            _, output, state = self._target(*buffer.observations(first, first + chunk), state)
            values.append(output.value)
        return torch.cat(values)
