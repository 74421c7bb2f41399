"""Atari-net, from the SC2LE paper (Vinyals et al. 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import PLAYER, SPATIAL_ARGUMENTS, EnvSpec, Layer
from sc2a2c.networks.base import Network, Output, State
from sc2a2c.networks.conv.stream import LayerStream
from sc2a2c.networks.encoders import LayerEncoder, log_scale
from sc2a2c.networks.heads import (
    estimate_value,
    flat_heads,
    keeping_scale,
    near_zero,
    spatial_heads,
)
from sc2a2c.networks.recurrent import FlatLSTM

_STREAM_CHANNELS = 32
_STRIDE = 8  # of both convolutions together
_PLAYER_WIDTH = 32
_DENSE_WIDTH = 256


def _stream(spec: EnvSpec, layers: Sequence[Layer]) -> nn.Module:
    encoder, missing = LayerEncoder(spec, layers), -spec.resolution % _STRIDE
    encoder.blank_the_background()
    return LayerStream(
        encoder,
        nn.ZeroPad2d((0, missing, 0, missing)) if missing else nn.Identity(),
        keeping_scale(nn.Conv2d(encoder.channels, 16, 8, stride=4, padding=2)),
        nn.ReLU(inplace=True),
        keeping_scale(nn.Conv2d(16, _STREAM_CHANNELS, 4, stride=2, padding=1)),
        nn.ReLU(inplace=True),
        nn.Flatten(),
    )


class AtariNet(Network):
    """Reads the feature layers and the player vector. A point's x and y are chosen apart."""

    def __init__(self, spec: EnvSpec, *, recurrent: bool = False) -> None:
        super().__init__(spec)
        cells = len(range(0, spec.resolution, _STRIDE)) ** 2
        self.screen = _stream(spec, spec.screen_layers)
        self.minimap = _stream(spec, spec.minimap_layers)
        self.player = nn.Linear(len(PLAYER), _PLAYER_WIDTH)
        self.dense = nn.Linear(2 * _STREAM_CHANNELS * cells + _PLAYER_WIDTH, _DENSE_WIDTH)
        self.function = near_zero(nn.Linear(_DENSE_WIDTH, len(spec.function_ids)))
        self.value = nn.Linear(_DENSE_WIDTH, 1)
        self.flat = flat_heads(spec, _DENSE_WIDTH)
        self.spatial = spatial_heads(
            spec, lambda: near_zero(nn.Linear(_DENSE_WIDTH, 2 * spec.resolution))
        )
        self.memory = FlatLSTM(_DENSE_WIDTH) if recurrent else None

    def initial_state(self, count: int) -> State:
        return self.memory.initial_state(count) if self.memory else ()

    def compilable_parts(self) -> list[nn.Module]:
        return [self.screen, self.minimap]

    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        parts = [
            self.screen(observation.screen.flatten(0, 1)),
            self.minimap(observation.minimap.flatten(0, 1)),
            self.player(log_scale(observation.player.flatten(0, 1))).tanh(),
        ]
        hidden = self.dense(torch.cat(parts, -1)).relu()
        if self.memory:
            recalled, state = self.memory(hidden, starts, state)
            hidden = hidden + recalled

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            name, context = self.spec.argument_names[argument], hidden.index_select(0, rows)
            if argument not in SPATIAL_ARGUMENTS:
                return self.flat[name](context)
            # One softmax of the sums is exactly a softmax for x times a softmax for y.
            x, y = self.spatial[name](context).float().chunk(2, -1)
            return (y[:, :, None] + x[:, None, :]).flatten(1)

        function_logits = self.function(hidden).unflatten(0, starts.shape)
        value = estimate_value(self.value, hidden, starts.shape)
        return Output(function_logits, value, argument_logits), state
