"""LSTMs that forget at an episode's start. T is time, B environments."""

import torch
from torch import Tensor, nn

from sc2a2c.networks.base import State

_FORGET_BIAS = 1.0  # so that an untrained cell keeps most of what it holds


class _LSTM(nn.Module):
    def __init__(self, from_input: nn.Module, from_hidden: nn.Module, *shape: int) -> None:
        """Both layers give four gates for each feature of `shape`, along its last axis."""
        super().__init__()
        self.from_input, self.from_hidden, self.shape = from_input, from_hidden, shape

    def initial_state(self, count: int) -> State:
        return torch.zeros(count, *self.shape), torch.zeros(count, *self.shape)

    def forward(self, inputs: Tensor, starts: Tensor, state: State) -> tuple[Tensor, State]:
        """`inputs[T * B, ...]` and `starts[T, B]` -> `[T * B, *shape]` and the next state."""
        hidden, cell = state
        going_on = (~starts).view(*starts.shape, *[1] * len(self.shape))
        outputs = []
        every_input = self.from_input(inputs).unflatten(0, starts.shape)
        for from_input, keep in zip(every_input, going_on, strict=True):
            gates = (from_input + self.from_hidden(hidden * keep)).float()
            write, forget, news, read = gates.chunk(4, -1)
            cell = (forget + _FORGET_BIAS).sigmoid() * cell * keep + write.sigmoid() * news.tanh()
            hidden = read.sigmoid() * cell.tanh()
            outputs.append(hidden)
        return torch.cat(outputs), (hidden, cell)


class FlatLSTM(_LSTM):
    def __init__(self, width: int) -> None:
        from_input, from_hidden = nn.Linear(width, 4 * width), nn.Linear(width, 4 * width, False)
        super().__init__(from_input, from_hidden, width)


class ConvLSTM(_LSTM):
    """Over `[pixels, channels]`. A pixel reads its own input and its neighbours' memory."""

    def __init__(self, inputs: int, channels: int, size: int) -> None:
        from_hidden = _Neighbourhood(channels, 4 * channels, size)
        super().__init__(nn.Linear(inputs, 4 * channels), from_hidden, size * size, channels)


class _Neighbourhood(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """`[B, pixels, inputs]` -> `[B, pixels, outputs]`."""
        return self.convolution(pixels.mT.unflatten(2, (self.size, self.size))).flatten(2).mT
