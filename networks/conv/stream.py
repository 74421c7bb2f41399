"""Convolutions over feature layers, which on a CPU skip what a batch does not contain."""

from typing import cast

import torch
from torch import Tensor, nn

from sc2a2c.networks.encoders import LayerEncoder, log_scale


class LayerStream(nn.Sequential):
    """A `LayerEncoder`, any zero padding, a convolution, and whatever follows.

    On a mini-game most layers are blank and the others hold two or three ids. The encoder's output
    is then a linear mix of a few planes, and that mix can be applied to the convolution's weights
    instead. The result is the same, and no gradient is needed for each pixel's embeddings.
    """

    def forward(self, input: Tensor) -> Tensor:
        """`[N, layers, y, x]` -> the last module's output."""
        # Shapes that depend on the data would make the host wait for a GPU, or recompile.
        if not input.is_cpu or torch.compiler.is_compiling():
            return super().forward(input)
        planes, mix = self._factorise(input)
        if len(mix) > 2 * mix.shape[1]:  # too many ids to gain anything
            return super().forward(input)
        features = torch.stack(planes, 1).contiguous(memory_format=torch.channels_last)
        rest = iter(list(self)[1:])
        while not isinstance(module := next(rest), nn.Conv2d):
            features = module(features)
        weight = torch.einsum("ocyx,pc->opyx", module.weight, mix)
        features = torch.conv2d(features, weight, module.bias, module.stride, module.padding)
        for module in rest:
            features = module(features)
        return features

    def _factorise(self, layers: Tensor) -> tuple[list[Tensor], Tensor]:
        """P planes `[N, y, x]`, and what each adds to the encoder's channels: `[P, channels]`."""
        encoder = cast(LayerEncoder, self[0])
        lows, highs = layers.amin((0, 2, 3)), layers.amax((0, 2, 3))
        varying = (lows < highs).tolist()
        planes, background, additions = [torch.ones(layers[:, 0].shape)], [], []
        for k, layer in enumerate(encoder.layers):
            low, plane = lows[k, None], layers[:, k]
            if layer.categorical:
                ids = _distinct(plane, low) if varying[k] else low
                codes = encoder.embeddings[layer.name](ids)
                planes += [plane == other for other in ids[1:].tolist()]
                background.append(codes[0])
                additions.append(codes[1:] - codes[0])
            else:
                planes += [log_scale(plane)] if varying[k] else []
                background.append(torch.zeros(1) if varying[k] else log_scale(low))
                additions.append(torch.ones(int(varying[k]), 1))
        return planes, torch.cat([torch.cat(background)[None], torch.block_diag(*additions)])


def _distinct(plane: Tensor, lowest: Tensor) -> Tensor:
    """What `unique` gives, several times sooner."""
    return (plane.int() - lowest).flatten().bincount().nonzero()[:, 0] + lowest
