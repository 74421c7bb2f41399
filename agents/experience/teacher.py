"""A trained agent that says what it would do in each of a student's games (Schmitt et al. 2018).

B is environments and A actors. It never plays, so every step is the student's own.
"""

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.policy.distribution import UNUSED
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.interface import Action, Observation, VecEnv
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS
from sc2a2c.envs.translation import places

# By head, as a `Choice` numbers them: the probability of each of the student's values,
# `[T, B, A, size]`. They are all 0 where the teacher has nothing to say.
Advice = dict[int, Tensor]


class Teacher:
    def __init__(self, policy: Policy, env: VecEnv) -> None:
        """`policy` is on the CPU."""
        own, student = policy.network.spec, env.spec
        self._policy, self._view = policy, env.watch(own)
        self.state = policy.initial_state(env.count)
        self._own_functions = torch.tensor(places(student.function_ids, own.function_ids))
        self._sizes = {
            1 + k: own.argument_sizes[k] for k in own.used_arguments if k in student.used_arguments
        }
        self._overlaps = _overlaps(own.resolution, student.resolution)

    def advise(
        self, observation: Observation[np.ndarray], starts: np.ndarray, functions: np.ndarray
    ) -> Advice:
        """For one step. The arguments are those that it would give the student's `functions`."""
        seen = self._policy.observe(self._view(observation), starts, self.state)
        distribution, _, self.state = self._policy(*seen, self.state)
        chosen = torch.from_numpy(functions).reshape(1, len(starts), -1)
        own = self._own_functions[chosen].where(chosen != UNUSED, UNUSED)
        any_arguments = own.new_zeros(*own.shape, len(self._policy.space.sizes))
        function, *arguments = distribution.choices(Action(own, any_arguments))

        by_function = function.options.by_value(function.options.probs)
        advice = {0: by_function[:, self._own_functions] * (self._own_functions >= 0)}
        advice |= {head: torch.zeros(own.numel(), size) for head, size in self._sizes.items()}
        for head, rows, options, _ in arguments:
            advice[head][rows] = options.by_value(options.probs)
        for head in advice.keys() & {1 + k for k in SPATIAL_ARGUMENTS}:
            picture = advice[head].unflatten(1, (len(self._overlaps), -1))
            advice[head] = (self._overlaps.T @ picture @ self._overlaps).flatten(1)
        return {head: probs.unflatten(0, own.shape) for head, probs in advice.items()}


def _overlaps(source: int, target: int) -> Tensor:
    """`[source, target]`: the share of each of a row's pixels that lies in each of another's."""
    edges = torch.arange(target + 1) * source / target
    return (edges - torch.arange(source)[:, None]).clamp(0, 1).diff()
