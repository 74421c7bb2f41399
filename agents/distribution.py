"""The distribution over whole actions: the only place that masks.

log pi(a) = log pi_0(f) + sum_k uses[f, k] log pi_k(a_k | f)
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from envs.interface import Action
from networks.base import Output

UNUSED = -1


class Heads(NamedTuple):
    """Each `[T, B, 1 + K]`: the function, then each argument. Zero where a head is not used."""

    log_prob: Tensor
    entropy: Tensor
    used: Tensor  # bool


class ActionDistribution:
    def __init__(self, output: Output, available: Tensor, uses: Tensor) -> None:
        """`available[T, B, F]` has at least one function in each row. `uses` is `[F, K]`."""
        self._shape = available.shape[:-1]
        self._unavailable = ~available.flatten(0, -2)
        self._uses = uses
        self._argument_logits = output.argument_logits
        # Logits, never probabilities: renormalising fails once the legal mass underflows.
        logits = output.function_logits.flatten(0, -2).float()
        self._log_probs = logits.masked_fill(self._unavailable, -torch.inf).log_softmax(-1)

    def sample(self, generator: torch.Generator | None = None) -> Action[Tensor]:
        def uniform(*shape: int) -> Tensor:
            return torch.rand(shape, generator=generator, device=self._log_probs.device)

        def by_inverse_cdf(logits: Tensor) -> Tensor:
            # One random number a row, where the Gumbel trick would take one a pixel.
            totals = logits.softmax(-1).cumsum(-1)
            threshold = (1 - uniform(len(logits), 1)) * totals[:, -1:]
            return torch.searchsorted(totals, threshold).squeeze(-1).clamp(max=logits.shape[1] - 1)

        tiny = torch.finfo(torch.float32).tiny
        gumbel = -(-uniform(*self._log_probs.shape).clamp(min=tiny).log()).log()
        return self._choose(self._log_probs + gumbel, by_inverse_cdf)

    def mode(self) -> Action[Tensor]:
        """The likeliest function, with its likeliest arguments."""
        return self._choose(self._log_probs, lambda logits: logits.argmax(-1))

    def heads(self, action: Action[Tensor]) -> Heads:
        function, arguments = action.function.flatten(), action.arguments.flatten(0, -2)
        zeros = self._log_probs.new_zeros(len(function))
        log_probs, entropies = ([zeros] * (1 + arguments.shape[1]) for _ in range(2))
        log_probs[0] = _pick(self._log_probs, function)
        finite = self._log_probs.masked_fill(self._unavailable, 0.0)  # 0 * -inf is NaN
        entropies[0] = -(self._log_probs.exp() * finite).sum(-1)
        for argument, rows, logits in self._used_arguments(function):
            head = logits.log_softmax(-1)
            chosen = _pick(head, arguments[rows, argument])
            log_probs[1 + argument] = zeros.index_copy(0, rows, chosen)
            entropies[1 + argument] = zeros.index_copy(0, rows, -(head.exp() * head).sum(-1))
        used = torch.nn.functional.pad(self._uses[function], (1, 0), value=True)
        parts = torch.stack(log_probs, -1), torch.stack(entropies, -1), used
        return Heads(*(part.unflatten(0, self._shape) for part in parts))

    def log_prob(self, action: Action[Tensor]) -> Tensor:
        """`[T, B]`."""
        return self.heads(action).log_prob.sum(-1)

    def entropy(self, action: Action[Tensor]) -> Tensor:
        """`[T, B]`: H(pi_0) + sum_k uses[f, k] H(pi_k). Its mean over f is the joint entropy."""
        return self.heads(action).entropy.sum(-1)

    def _choose(self, scores: Tensor, choose: Callable[[Tensor], Tensor]) -> Action[Tensor]:
        # Masked again, so that not even NaN logits pick an unavailable function.
        function = scores.masked_fill(self._unavailable, -torch.inf).argmax(-1)
        arguments = function.new_full((len(function), self._uses.shape[1]), UNUSED)
        for argument, rows, logits in self._used_arguments(function):
            arguments[rows, argument] = choose(logits)
        return Action(function.view(self._shape), arguments.unflatten(0, self._shape))

    def _used_arguments(self, function: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Each argument that a row uses, with those rows `[R]` and their logits `[R, size]`."""
        used = self._uses[function]
        for argument, is_used in enumerate(used.any(0).tolist()):
            if is_used:
                rows = used[:, argument].nonzero().squeeze(1)
                yield argument, rows, self._argument_logits(argument, rows, function[rows]).float()


def _pick(log_probs: Tensor, index: Tensor) -> Tensor:
    return log_probs.gather(-1, index[:, None]).squeeze(-1)
