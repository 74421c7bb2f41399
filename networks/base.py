"""What every network offers. T is time, B environments, F functions."""

import abc
from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import EnvSpec

MIN_PROBABILITY = 1e-12  # stands for 0, whose log is not finite

State = tuple[Tensor, ...]  # each [B, ...]; empty for a feed-forward network

# (argument type, rows [R] of the flattened [T * B], their functions [R]) -> logits [R, size]
ArgumentLogits = Callable[[int, Tensor, Tensor], Tensor]


class ActionValues(NamedTuple):
    """The parts of an additive critic, shaped like the logits and not yet centred."""

    function: Tensor  # [T, B, F]
    value: Tensor  # [T, B]
    argument: ArgumentLogits


class Candidates(NamedTuple):
    """A spatial argument that is chosen from a short list of C pixels, some of which may repeat."""

    logits: Tensor  # [R, C]
    pixels: Tensor  # [R, C] whole numbers in float32, as `point_to_index` gives them

    def over_pixels(self, count: int) -> Tensor:
        """The same choice as logits `[R, count]`."""
        probabilities = self.logits.new_zeros(len(self.logits), count)
        probabilities = probabilities.scatter_add(1, self.pixels.long(), self.logits.softmax(-1))
        return probabilities.clamp(min=MIN_PROBABILITY).log()


class Output(NamedTuple):
    function_logits: Tensor  # [T, B, F], not masked
    value: Tensor  # [T, B]
    argument_logits: ArgumentLogits  # called only for the rows that use the argument
    # For `qcritic`. Given True, no gradient reaches the features that the actor reads.
    critic: Callable[[bool], ActionValues] | None = None
    # A quicker form of `argument_logits` for the spatial arguments. A critic scores its list too.
    candidates: Callable[[int, Tensor, Tensor], Candidates] | None = None


class Network(nn.Module, abc.ABC):
    # If so, running out of time is a true end. If not, the return goes on past it.
    sees_clock = False

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        self.spec = spec

    def initial_state(self, count: int) -> State:
        return ()

    def compilable_parts(self) -> list[nn.Module]:
        """Modules from tensors to tensors, which `--compile` hands to `torch.compile`."""
        return []

    @abc.abstractmethod
    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        """Read `[T, B]` observations. `starts[T, B]` marks an episode's first, where a
        recurrent network resets its state. The unit list may be cut to its longest count.
        """
