"""Goes through the heads of an action as lists of options, on the CPU. Masking is leaving an
unavailable function off the list. M is all rows, and H = 1 + K heads.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from sc2a2c.agents import softmax
from sc2a2c.agents.distribution import UNUSED
from sc2a2c.envs.interface import Array
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS
from sc2a2c.networks.base import Options

# (argument type, rows [R], their functions [R])
_Head = Callable[[int, np.ndarray, np.ndarray], Array]


class Softmax(NamedTuple):
    """The first arguments of the kernels in `softmax`."""

    values: np.ndarray
    offsets: np.ndarray
    log_probs: np.ndarray
    probs: np.ndarray
    rows: np.ndarray
    head: int


def each_head(
    functions: Options[Array],
    argument_logits: _Head[Array],
    click_options: _Head[Options[Array]],
    uses: np.ndarray,
    picks: np.ndarray,
) -> Iterator[tuple[int, np.ndarray, Options[Array]]]:
    """Each head in use, with its rows. `picks[M, H]` is read once the first is yielded."""
    yield 0, np.arange(len(picks)), functions
    used = uses.take(picks[:, 0], 0)
    for argument in np.flatnonzero(used.any(0)).tolist():
        rows = used[:, argument].nonzero()[0]
        if argument in SPATIAL_ARGUMENTS:
            yield 1 + argument, rows, click_options(argument, rows, picks[rows, 0])
        else:
            yield 1 + argument, rows, list_allowed(argument_logits(argument, rows, picks[rows, 0]))


def list_allowed(logits: Array, allowed: np.ndarray | None = None) -> Options[Array]:
    """Both are `[R, size]`."""
    scores: Any = logits
    allowed = np.ones(scores.shape, np.bool_) if allowed is None else np.ascontiguousarray(allowed)
    count = np.count_nonzero(allowed)
    index, values = np.empty(count, np.int32), np.empty(count, np.int32)
    offsets = np.empty(len(allowed) + 1, np.int64)
    softmax.list_allowed(allowed, index, values, offsets)
    return Options(scores.reshape(-1), index, np.zeros(count, np.float32), values, offsets)


def normalise(head: int, rows: np.ndarray, options: Options[Any]) -> Softmax:
    scores, index, priors, values, offsets = options
    if not isinstance(scores, np.ndarray):
        scores = scores.float().numpy(force=True)
    log_probs, probs = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.float32)
    softmax.normalise(scores, index, priors, offsets, log_probs, probs)
    return Softmax(values, offsets, log_probs, probs, rows, head)


def draw(
    functions: Options[Array],
    argument_logits: _Head[Array],
    click_options: _Head[Options[Array]],
    uses: np.ndarray,
    generator: torch.Generator | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each `[M, H]`: what each head picks, and its log-probability."""
    shape = len(functions.offsets) - 1, 1 + uses.shape[1]
    uniforms = torch.rand(shape, generator=generator).numpy()
    picks, log_probs = np.full(shape, UNUSED, np.int64), np.zeros(shape, np.float32)
    for listed in each_head(functions, argument_logits, click_options, uses, picks):
        softmax.draw(*normalise(*listed), uniforms, picks, log_probs)
    return picks, log_probs
