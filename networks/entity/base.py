"""What both forms of the `units` network share: the way from a summary to the heads."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS
from sc2a2c.networks.base import Network, Output, State
from sc2a2c.networks.critic import ActionCritic, Places
from sc2a2c.networks.heads import estimate_value, flat_heads, near_zero
from sc2a2c.networks.recurrent import FlatLSTM

SpatialHeads = Callable[[], nn.ModuleDict]
Context = Callable[[Tensor, Tensor], Tensor]  # (rows [R], their functions [R]) -> [R, wide]

_FEW_FUNCTIONS = 64


class EntityNetwork(Network):
    """Arguments depend on the function. M is T * B."""

    sees_clock = True

    def _add_heads(
        self,
        trunk: Callable[[int, int], nn.Linear],
        wide: int,
        spatial: SpatialHeads,
        spatial_values: SpatialHeads | None,
        recurrent: bool,
    ) -> None:
        """Call it last. A stored optimiser state follows the order in which layers are added."""
        functions = len(self.spec.function_ids)
        self.last_function = nn.Embedding(1 + functions, wide)
        self.trunk = trunk(wide, wide)
        self.function = near_zero(nn.Linear(wide, functions))
        self.value = nn.Sequential(nn.Linear(wide, wide), nn.ReLU(), nn.Linear(wide, 1))
        self.chosen_function = nn.Embedding(functions, wide)
        for embedding in (self.last_function, self.chosen_function):
            nn.init.normal_(embedding.weight, std=0.3)
        self.flat = flat_heads(self.spec, wide)
        self.spatial = spatial()
        self.memory = FlatLSTM(wide) if recurrent else None
        self.critic = ActionCritic(self.spec, wide, spatial_values) if spatial_values else None

    def initial_state(self, count: int) -> State:
        return self.memory.initial_state(count) if self.memory else ()

    def _read_heads(
        self,
        summary: Tensor,
        places: Places,
        observation: Observation[Tensor],
        starts: Tensor,
        state: State,
    ) -> tuple[Output, Context, State]:
        """From `summary[M, wide]` and `starts[T, B]`."""
        if self.memory:
            recalled, state = self.memory(summary, starts, state)
            summary = summary + recalled
        hidden = self.trunk(summary).relu_()

        def context(rows: Tensor, functions: Tensor) -> Tensor:
            return hidden.index_select(0, rows) + self.chosen_function(functions)

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            name = self.spec.argument_names[argument]
            if argument in SPATIAL_ARGUMENTS:
                return self.spatial[name](context(rows, functions), *places(argument, rows))
            return self.flat[name](context(rows, functions))

        function_logits = self._function_logits(hidden, observation.available)
        value = estimate_value(self.value, summary, starts.shape)
        critic = self.critic and partial(self.critic, summary, places, self.value, starts.shape)
        output = Output(function_logits.view(*starts.shape, -1), value, argument_logits, critic)
        return output, context, state

    def _function_logits(self, hidden: Tensor, available: Tensor) -> Tensor:
        """`[M, F]`. A map offers few of pysc2's functions, and the CPU leaves the others at 0."""
        count = self.function.out_features
        if count <= _FEW_FUNCTIONS or not hidden.is_cpu:
            return self.function(hidden)
        offered = torch.from_numpy(np.flatnonzero(available.numpy().reshape(-1, count).any(0)))
        weight, bias = (part.index_select(0, offered) for part in self.function.parameters())
        logits = nn.functional.linear(hidden, weight, bias)
        return logits.new_zeros(len(hidden), count).index_copy_(1, offered, logits)
