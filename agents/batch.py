"""A rollout made ready for learning, and the ways to cut it up. T is time, B environments."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor

from sc2a2c.agents.transfer import upload
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.networks.base import State


class Samples(NamedTuple):
    """Each `[T, B, ...]`."""

    observation: Observation[Tensor]
    action: Action[Tensor]
    starts: Tensor
    log_probs: Tensor  # of each head, when it acted
    weights: Tensor  # in the loss: over all ranks they sum to 1, and padding has 0
    targets: Tensor  # for the critic
    returns: Tensor  # behind the advantages
    advantages: Tensor

    def each(self, change: Callable[[Tensor], Tensor]) -> "Samples":
        observation = Observation(*map(change, self.observation))
        rest: tuple[Tensor, ...] = self[2:]
        return Samples(observation, Action(*map(change, self.action)), *map(change, rest))


class Batch(NamedTuple):
    samples: Samples
    state: State  # before the first step
    head_scales: Tensor  # [1 + K]: turn a mean over all steps into one over a head's uses
    advantage_scale: Tensor  # by which normalising multiplied the advantages


def minibatches(
    batch: Batch, count: int, random: np.random.Generator, whole_sequences: bool
) -> Iterator[Batch]:
    """Random shares of the environments, or else of the steps, each weighted as the whole."""
    count = min(count, batch.samples.starts.shape[1]) if whole_sequences else count
    if count == 1:
        yield batch
        return
    samples = batch.samples._replace(weights=batch.samples.weights * count)
    if not whole_sequences:
        samples = samples.each(lambda part: part.flatten(0, 1)[None])
    order = upload(random.permutation(samples.starts.shape[1]), samples.starts.device)
    for columns in order.tensor_split(count):
        state = tuple(part.index_select(0, columns) for part in batch.state)
        yield batch._replace(samples=_columns(samples, columns), state=state)


def chunks(samples: Samples, length: int) -> Iterator[Samples]:
    """Consecutive stretches of at most `length` steps."""
    for first in range(0, len(samples.starts), length):
        yield _steps(samples, slice(first, first + length))


def _columns(samples: Samples, columns: Tensor) -> Samples:
    return samples.each(lambda part: part.index_select(1, columns))


def _steps(samples: Samples, steps: slice) -> Samples:
    return samples.each(lambda part: part[steps])
