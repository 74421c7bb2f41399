"""`ActionDistribution` on the CPU, for a network that can list its clicks without padding.

It gives the same numbers, from a few calls of compiled code. M is T * B, and H = 1 + K heads.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from sc2a2c.agents import softmax
from sc2a2c.agents.distribution import UNUSED, ActionDistribution, Heads
from sc2a2c.agents.listed_heads import Softmax, draw, each_head, list_allowed, normalise
from sc2a2c.envs.interface import Action
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS
from sc2a2c.networks.base import Options


class ListedDistribution(ActionDistribution):
    _described: tuple[Action[Tensor], Heads] | None = None

    def sample(self, generator: torch.Generator | None = None) -> Action[Tensor]:
        return self.sample_with_log_probs(generator)[0]

    def sample_with_log_probs(
        self, generator: torch.Generator | None = None
    ) -> tuple[Action[Tensor], Tensor]:
        drawn = draw(*self._listed(), generator)
        picks, log_probs = (part.reshape(*self._shape, -1) for part in drawn)
        action = Action(*(torch.from_numpy(p.copy()) for p in (picks[..., 0], picks[..., 1:])))
        return action, torch.from_numpy(log_probs)

    def heads(self, action: Action[Tensor]) -> Heads:
        """Keeps the last result, so that a loss runs each argument's head only once."""
        if self._described is None or self._described[0] is not action:
            parts = action.function.numpy()[..., None], action.arguments.numpy()
            picks = np.concatenate(parts, -1, dtype=np.int64)
            used, picks = torch.from_numpy(picks != UNUSED), picks.reshape(-1, picks.shape[-1])
            listed = list(each_head(*self._listed(), picks))
            results = _Evaluate.apply(picks, listed, *(options.scores for *_, options in listed))
            log_probs, entropies = results.view(2, *self._shape, -1)
            self._described = action, Heads(log_probs, entropies, used)
        return self._described[1]

    def _listed(self) -> tuple[Options[Tensor], Any, Any, np.ndarray]:
        """The first arguments of `each_head`."""
        output = self._output

        def argument_logits(argument: int, rows: np.ndarray, functions: np.ndarray) -> Tensor:
            return output.argument_logits(argument, *map(torch.from_numpy, (rows, functions)))

        functions = list_allowed(output.function_logits, self._available.numpy())
        return functions, argument_logits, output.click_options, self._uses.numpy()


def _log_probs_of_values(options: Softmax) -> np.ndarray:
    """`[n]`: candidates on one pixel are one choice, and earn no entropy among themselves."""
    if options.head - 1 not in SPATIAL_ARGUMENTS:
        return options.log_probs
    merged = options.log_probs.copy()
    totals = np.zeros(options.values[: len(merged)].max() + 1, np.float32)
    softmax.merge(options.values, options.offsets, options.probs, totals, merged)
    return merged


class _Evaluate(torch.autograd.Function):
    """From each head's scores to `[2, M, H]`: the log-probabilities of `picks`, and entropies."""

    @staticmethod
    def forward(
        ctx: Any,
        picks: np.ndarray,
        listed: list[tuple[int, np.ndarray, Options[Tensor]]],
        *_: Tensor,
    ) -> Tensor:
        results = np.zeros((2, *picks.shape), np.float32)
        ctx.evaluated, ctx.heads = (picks, results), []
        for head, rows, options in listed:
            normalised = normalise(head, rows, options)
            described = *normalised, _log_probs_of_values(normalised)
            softmax.evaluate(*described, picks, results)
            ctx.heads.append((described, options.score_of, len(options.scores)))
        return torch.from_numpy(results.copy())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        by_result, by_scores = gradients[0].contiguous().numpy(), []
        for described, index, count in ctx.heads:
            by_scores.append(by_score := np.zeros(count, np.float32))
            softmax.backpropagate(*described + ctx.evaluated + (by_result, index, by_score))
        return None, None, *map(torch.from_numpy, by_scores)
