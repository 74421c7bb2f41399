"""The `units` network: reads the list of units on screen, and points at them."""

from functools import partial

import torch
from torch import Tensor, nn

from envs.interface import Observation
from envs.spec import ARGUMENT, PLAYER, SCREEN_WIDTH, SPATIAL_ARGUMENTS, EnvSpec
from networks.base import Network, Output, State
from networks.critic import ActionCritic
from networks.encoders import LayerEncoder, log_scale
from networks.heads import estimate_value, flat_heads, near_zero, spatial_heads
from networks.pointer import Pointer, Relief
from networks.recurrent import FlatLSTM
from networks.unit_encoder import EncodedUnits, UnitEncoder

_MINIMAP_CELLS = 8  # across, after pooling
_PLAYER_SCALE = 4.0
_SITUATION = len(PLAYER) + 5  # and the clock, the camera and the selection's centre


class UnitsNetwork(Network):
    """Arguments depend on the function. Minimap layers, if the spec has any, are read coarsely."""

    sees_clock = True

    def __init__(
        self,
        spec: EnvSpec,
        width: int,
        attention_layers: int = 0,
        *,
        recurrent: bool = False,
        action_values: bool = False,
    ) -> None:
        super().__init__(spec)
        wide, functions = 2 * width, len(spec.function_ids)
        self.units = UnitEncoder(spec, width, attention_layers)
        self.minimap = _coarse_minimap(spec, wide) if spec.minimap_layers else None
        self.summary = nn.Linear(2 * width + _SITUATION, wide)
        self.last_function = nn.Embedding(1 + functions, wide)
        self.trunk = nn.Linear(wide, wide)
        self.function = near_zero(nn.Linear(wide, functions))
        self.value = nn.Sequential(nn.Linear(wide, wide), nn.ReLU(), nn.Linear(wide, 1))
        self.chosen_function = nn.Embedding(functions, wide)
        for embedding in (self.last_function, self.chosen_function):
            nn.init.normal_(embedding.weight, std=0.3)
        self.flat = flat_heads(spec, wide)
        self.spatial = spatial_heads(spec, lambda: Pointer(width, wide, spec.resolution))
        self.memory = FlatLSTM(wide) if recurrent else None
        self.critic = None
        if action_values:
            relief = partial(Relief, width, wide, spec.resolution)
            self.critic = ActionCritic(spec, wide, partial(spatial_heads, spec, relief))

    def initial_state(self, count: int) -> State:
        return self.memory.initial_state(count) if self.memory else ()

    def compilable_parts(self) -> list[nn.Module]:
        return [self.units, *self.spatial.values()]

    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        flat = Observation(*(part.flatten(0, 1) for part in observation))
        units = self.units(flat.units, flat.unit_count)
        summary = self._summarise(flat, units)
        if self.memory:
            recalled, state = self.memory(summary, starts, state)
            summary = summary + recalled
        hidden = self.trunk(summary).relu()

        def places(argument: int, rows: Tensor) -> tuple[Tensor, ...]:
            anchors = units.points[rows] / SCREEN_WIDTH
            if argument == ARGUMENT.minimap:
                corner, extent = flat.camera[rows, None].chunk(2, -1)
                anchors = corner + anchors * extent
            features = units.features.index_select(0, rows)
            return features, units.present[rows], anchors, units.outward[rows]

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            name = self.spec.argument_names[argument]
            context = hidden.index_select(0, rows) + self.chosen_function(functions)
            if argument in SPATIAL_ARGUMENTS:
                return self.spatial[name](context, *places(argument, rows))
            return self.flat[name](context)

        function_logits = self.function(hidden).unflatten(0, starts.shape)
        value = estimate_value(self.value, summary, starts.shape)
        critic = self.critic and partial(self.critic, summary, places, self.value, starts.shape)
        return Output(function_logits, value, argument_logits, critic), state

    def _summarise(self, flat: Observation[Tensor], units: EncodedUnits) -> Tensor:
        """`[M, 2 * width]`, from `[M]` observations."""
        parts = [
            # Over the root of the count, which keeps both the count and a steady scale.
            units.features.sum(1) * flat.unit_count.clamp(min=1).rsqrt()[:, None],
            units.features.max(1).values,
            log_scale(flat.player) / _PLAYER_SCALE,
            flat.clock[:, None],
            flat.camera[:, :2],
            units.focus / SCREEN_WIDTH,
        ]
        summary = self.summary(torch.cat(parts, -1)) + self.last_function(
            flat.last_action[:, 0] + 1
        )
        if self.minimap is not None:
            summary = summary + self.minimap(flat.minimap)
        return summary.relu()


def _coarse_minimap(spec: EnvSpec, width: int) -> nn.Module:
    encoder = LayerEncoder(spec, spec.minimap_layers)
    return nn.Sequential(
        encoder,
        nn.AdaptiveAvgPool2d(_MINIMAP_CELLS),
        nn.Flatten(),
        near_zero(nn.Linear(encoder.channels * _MINIMAP_CELLS**2, width), 0.3),
    )
