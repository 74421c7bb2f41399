"""What every network offers. T is time, B environments, F functions."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, Self

import numpy as np
from torch import Tensor, nn

from sc2a2c.envs.interface import Array, Observation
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


class Options(NamedTuple, Generic[Array]):
    """What R rows choose among, without padding: n options in all, one row after another.

    The logit of option i is `scores[score_of[i]] + priors[i]`, and no score is used twice.
    """

    scores: Array  # flat, on the CPU
    score_of: np.ndarray  # [n] int32
    priors: np.ndarray  # [n] float32
    values: np.ndarray  # [n] int32: the function or the argument's value; some may repeat
    offsets: np.ndarray  # [R + 1] int64


class Features(Protocol):
    """What a network works out from observations without its weights, for M of them."""

    def take(self, rows: np.ndarray) -> Self:
        """Those of `rows[R]`."""

    def followed_by(self, later: Sequence[Self]) -> Self: ...


class FeaturedObservation(Observation[Tensor]):
    """`[T, B]` observations with their `[T * B]` features, which a changed copy does not keep."""

    features: Features | None = None


def with_features(
    observation: Observation[Tensor], features: Features | None
) -> Observation[Tensor]:
    featured = FeaturedObservation(*observation)
    featured.features = features
    return featured


def features_of(observation: Observation[Tensor]) -> Features | None:
    return getattr(observation, "features", None)


class Output(NamedTuple):
    function_logits: Tensor  # [T, B, F], not masked
    value: Tensor  # [T, B]
    argument_logits: ArgumentLogits  # called only for the rows that use the argument
    # For `qcritic`. Given True, no gradient reaches the features that the actor reads.
    critic: Callable[[bool], ActionValues] | None = None
    # A quicker form of `argument_logits` for the spatial arguments. A critic scores its list too.
    candidates: Callable[[int, Tensor, Tensor], Candidates] | None = None
    # A still quicker form of `candidates`, for the CPU. Its rows and functions are arrays.
    click_options: Callable[[int, np.ndarray, np.ndarray], Options[Tensor]] | None = None


class ArrayOutput(NamedTuple):
    """`Output` for one step of B environments, in arrays."""

    function_logits: Callable[[np.ndarray], np.ndarray]  # of these functions [n] alone: [B, n]
    value: np.ndarray  # [B]
    argument_logits: Callable[[int, np.ndarray, np.ndarray], np.ndarray]  # of all but the clicks
    click_options: Callable[[int, np.ndarray, np.ndarray], Options[np.ndarray]]


# It takes what `extract_features` gave, and the state, and returns the next state too.
ArrayForward = Callable[[Observation[np.ndarray], Any, State], tuple[ArrayOutput, State]]


class Network(nn.Module, abc.ABC):
    # If so, running out of time is a true end. If not, the return goes on past it.
    sees_clock = False

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        self.spec = spec

    def initial_state(self, count: int) -> State:
        return ()

    def extract_features(
        self, observation: Observation[np.ndarray], starts: np.ndarray, state: State
    ) -> Features | None:
        """From one step of B environments. A rollout keeps them, so learning need not repeat it."""
        return None

    def freeze(self) -> ArrayForward | None:
        """`forward` with today's weights in NumPy, if there is such a thing. It is quicker."""
        return None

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
