"""The heads of an additive action-value critic, on the features of the actor's network."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import SPATIAL_ARGUMENTS, EnvSpec
from sc2a2c.networks.base import ActionValues
from sc2a2c.networks.heads import estimate_value, flat_heads, near_zero

# (spatial argument, rows [R]) -> what its head reads beside the context, each [R, ...]
Places = Callable[[int, Tensor], tuple[Tensor, ...]]


class ActionCritic(nn.Module):
    def __init__(self, spec: EnvSpec, width: int, spatial: Callable[[], nn.ModuleDict]) -> None:
        """A sample tells of one pixel alone, so `spatial` heads must share weights across them."""
        super().__init__()
        self.names = spec.argument_names
        self.trunk = nn.Linear(width, width)
        self.function = near_zero(nn.Linear(width, len(spec.function_ids)))
        self.chosen_function = nn.Embedding(len(spec.function_ids), width)
        nn.init.normal_(self.chosen_function.weight, std=0.3)
        self.flat = flat_heads(spec, width)
        self.spatial = spatial()

    def forward(
        self, features: Tensor, places: Places, value: nn.Module, shape: torch.Size, detach: bool
    ) -> ActionValues:
        """`features[T * B, width]`, which the network's own `value` head reads too."""

        def seen(tensor: Tensor) -> Tensor:
            return tensor.detach() if detach else tensor

        hidden = self.trunk(seen(features)).relu()

        def argument_values(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            context = hidden.index_select(0, rows) + self.chosen_function(functions)
            if argument in SPATIAL_ARGUMENTS:
                head = self.spatial[self.names[argument]]
                return head(context, *map(seen, places(argument, rows)))
            return self.flat[self.names[argument]](context)

        function = self.function(hidden).unflatten(0, shape)
        return ActionValues(function, estimate_value(value, seen(features), shape), argument_values)
