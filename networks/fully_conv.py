"""FullyConv, from the SC2LE paper (Vinyals et al. 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from envs.interface import Observation
from envs.spec import PLAYER, SPATIAL_ARGUMENTS, EnvSpec, Layer
from networks.base import Network, Output, State
from networks.encoders import LayerEncoder, log_scale
from networks.heads import flat_heads, near_zero

_STREAM_CHANNELS = 32
_DENSE_WIDTH = 256


def _keeping_scale(layer: nn.Conv2d) -> nn.Conv2d:
    """With torch's smaller default, a unit barely shows in the spatial logits."""
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return layer


def _stream(spec: EnvSpec, layers: Sequence[Layer]) -> nn.Module:
    encoder = LayerEncoder(spec, layers)
    return nn.Sequential(
        encoder,
        _keeping_scale(nn.Conv2d(encoder.channels, 16, 5, padding=2)),
        nn.ReLU(inplace=True),
        _keeping_scale(nn.Conv2d(16, _STREAM_CHANNELS, 3, padding=1)),
        nn.ReLU(inplace=True),
    )


class FullyConv(Network):
    """Reads the feature layers and the player vector. Arguments do not depend on the function."""

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__(spec)
        channels = 2 * _STREAM_CHANNELS + len(PLAYER)
        self.screen = _stream(spec, spec.screen_layers)
        self.minimap = _stream(spec, spec.minimap_layers)
        self.dense = nn.Linear(channels * spec.resolution**2, _DENSE_WIDTH)
        self.function = near_zero(nn.Linear(_DENSE_WIDTH, len(spec.function_ids)))
        self.value = nn.Linear(_DENSE_WIDTH, 1)
        self.flat = flat_heads(spec, _DENSE_WIDTH)
        # With the channels last, a 1x1 convolution is a linear layer.
        self.spatial = nn.ModuleDict(
            {
                spec.argument_names[k]: nn.Linear(channels, 1)
                for k in spec.used_arguments
                if k in SPATIAL_ARGUMENTS
            }
        )

    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        screen = self.screen(observation.screen.flatten(0, 1)).flatten(2).transpose(1, 2)
        minimap = self.minimap(observation.minimap.flatten(0, 1)).flatten(2).transpose(1, 2)
        player = log_scale(observation.player.flatten(0, 1))[:, None]
        joined = torch.cat([screen, minimap, player.expand(-1, screen.shape[1], -1)], -1)
        # Adam moves every weight about as far, so unscaled, tens of thousands of inputs would
        # swing the hidden units, and their noise would drown the spatial heads' gradient.
        hidden = (self.dense(joined.flatten(1)) / self.spec.resolution).relu()

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            name = self.spec.argument_names[argument]
            if argument in SPATIAL_ARGUMENTS:
                return self.spatial[name](joined).squeeze(-1).index_select(0, rows)
            return self.flat[name](hidden.index_select(0, rows))

        function_logits = self.function(hidden).unflatten(0, starts.shape)
        return Output(
            function_logits, self.value(hidden).view(starts.shape), argument_logits
        ), state
