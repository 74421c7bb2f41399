"""The distribution over whole actions, which masks the unavailable functions.

log pi(a) = log pi_0(f) + sum_k uses[f, k] log pi_k(a_k | f)
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sc2a2c.envs.interface import Action
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS
from sc2a2c.networks.base import MIN_PROBABILITY, Output

UNUSED = -1
_RULED_OUT = -1e6  # a candidate with a log-probability below this was masked


class Heads(NamedTuple):
    """Each `[T, B, 1 + K]`: the function, then each argument. Zero where a head is not used."""

    log_prob: Tensor
    entropy: Tensor
    used: Tensor  # bool


class Choice(NamedTuple):
    """One head's distribution and what was picked from it, for R rows of the flat `[T * B]`."""

    head: int  # 0 for the function, 1 + k for argument k
    rows: Tensor  # [R]
    log_probs: Tensor  # [R, size], 0 where not allowed, since 0 * -inf is NaN
    probs: Tensor  # [R, size]
    allowed: Tensor | None  # [R, size] bool; None if everything is
    picked: Tensor  # [R]
    pixels: Tensor | None = None  # [R, size], if the head chooses among candidates

    def at_picked(self, scores: Tensor) -> Tensor:
        """`[R, size]` -> `[R]`. Candidates on the same pixel count by their probabilities."""
        if self.pixels is None:
            return _pick(scores, self.picked)
        probabilities = _on_pixel(self.probs.detach(), self.pixels, self.picked)
        return (probabilities * scores).sum(-1) / probabilities.sum(-1).clamp(min=MIN_PROBABILITY)

    def log_prob(self) -> Tensor:
        """`[R]`: of what was picked."""
        if self.pixels is None:
            return _pick(self.log_probs, self.picked)
        return _log_prob_of_pixel(self.probs, self.pixels, self.picked)

    def entropy(self) -> Tensor:
        """`[R]`: of the pixel that is clicked, and not of the candidate that stands for it."""
        if self.pixels is None:
            return -(self.probs * self.log_probs).sum(-1)
        # The gradient through these logs sums to 0, so it may be left out.
        shared = _sum_by_pixel(self.probs.detach(), self.pixels).clamp(min=MIN_PROBABILITY)
        return -(self.probs * shared.log()).sum(-1)

    def log_size(self) -> Tensor:
        """`[R]`: of the number of choices, which for candidates is that of their pixels."""
        if self.pixels is None:
            return self.probs.new_full(self.picked.shape, math.log(max(2, self.probs.shape[1])))
        allowed = (self.log_probs > _RULED_OUT).float()
        pixels = (allowed / _sum_by_pixel(allowed, self.pixels).clamp(min=1)).sum(-1)
        return pixels.clamp(min=2).log()

    def without_masked_candidates(self) -> "Choice":
        if self.pixels is None:
            return self
        allowed = self.log_probs > _RULED_OUT
        return self._replace(log_probs=self.log_probs * allowed, allowed=allowed)


class ActionDistribution:
    def __init__(
        self, output: Output, available: Tensor, uses: Tensor, dense: Sequence[int] | None = None
    ) -> None:
        """`available[T, B, F]` has at least one function in each row. `uses` is `[F, K]`.

        An argument is computed only for the rows that use it. Finding those would make the host
        wait for a GPU, so `dense` can list the arguments to compute for every row instead.
        """
        self._shape = available.shape[:-1]
        self._available = available.flatten(0, -2)
        self._output, self._uses, self._dense = output, uses, dense
        self._evaluated: tuple[Action[Tensor], list[Choice], Heads] | None = None

    def sample(self, generator: torch.Generator | None = None) -> Action[Tensor]:
        return self._sample(generator, None)

    def sample_with_log_probs(
        self, generator: torch.Generator | None = None
    ) -> tuple[Action[Tensor], Tensor]:
        """An action, and `heads(action).log_prob` without a second pass through the heads."""
        shape = len(self._available), 1 + self._uses.shape[1]
        log_probs = torch.zeros(shape, device=self._available.device)
        action = self._sample(generator, log_probs)
        return action, log_probs.unflatten(0, self._shape) * heads_used(action)

    def mode(self) -> Action[Tensor]:
        """The likeliest function, with its likeliest arguments."""

        def likeliest(logits: Tensor, pixels: Tensor | None) -> Tensor:
            shares = logits if pixels is None else _sum_by_pixel(logits.softmax(-1), pixels)
            return shares.argmax(-1)

        return self._choose(0.0, likeliest, None)

    def log_prob(self, action: Action[Tensor], *, per_head: bool = False) -> Tensor:
        """log pi(a), `[T, B]`; or its terms, `[T, B, 1 + K]`."""
        log_probs = self.heads(action).log_prob
        return log_probs if per_head else log_probs.sum(-1)

    def entropy(self, action: Action[Tensor], *, per_head: bool = False) -> Tensor:
        """H(pi_0) + sum_k uses[f, k] H(pi_k), `[T, B]`; or its terms, `[T, B, 1 + K]`.

        Its mean over f is the entropy of the whole action.
        """
        entropies = self.heads(action).entropy
        return entropies if per_head else entropies.sum(-1)

    def function_barrier(self) -> Tensor:
        """`[T, B]`: the mean of log pi_0 over the available functions."""
        log_probs = self._function_log_probs().where(self._available, 0.0)
        return (log_probs.sum(-1) / self._available.sum(-1)).view(self._shape)

    def log_sizes(self, action: Action[Tensor]) -> Tensor:
        """`[T, B, 1 + K]`: the log of each head's number of choices, and 1 where it is not used."""
        choices, used = self.choices(action), heads_used(action)
        return by_head(choices, [choice.log_size() for choice in choices], used) + ~used

    def heads(self, action: Action[Tensor]) -> Heads:
        return self._evaluate(action)[1]

    def choices(self, action: Action[Tensor]) -> list[Choice]:
        return self._evaluate(action)[0]

    def _function_log_probs(self) -> Tensor:
        """`[T * B, F]`. It masks logits: renormalising fails once the legal mass underflows."""
        logits = self._output.function_logits.flatten(0, -2).float()
        return logits.where(self._available, -torch.inf).log_softmax(-1)

    def _evaluate(self, action: Action[Tensor]) -> tuple[list[Choice], Heads]:
        """Keeps the last result, so that a loss runs each argument's head only once."""
        if self._evaluated is None or self._evaluated[0] is not action:
            choices = self._list_choices(action)
            self._evaluated = action, choices, _describe_heads(choices, heads_used(action))
        return self._evaluated[1:]

    def _list_choices(self, action: Action[Tensor]) -> list[Choice]:
        function, arguments = action.function.flatten(), action.arguments.flatten(0, -2)
        every_row = torch.arange(len(function), device=function.device)
        masked = self._function_log_probs()
        finite = masked.where(self._available, 0.0)
        choices = [Choice(0, every_row, finite, masked.exp(), self._available, function)]
        for argument, rows in self._used_arguments(function):
            logits, pixels = self._options(argument, rows, function)
            log_probs, probs = logits.log_softmax(-1), logits.softmax(-1)
            picked = arguments[rows, argument].clamp(min=0)
            choices.append(Choice(1 + argument, rows, log_probs, probs, None, picked, pixels))
        return choices

    def _sample(self, generator: torch.Generator | None, record: Tensor | None) -> Action[Tensor]:
        def uniform(*shape: int) -> Tensor:
            return torch.rand(shape, generator=generator, device=self._available.device)

        def by_inverse_cdf(logits: Tensor, _: Tensor | None) -> Tensor:
            # One random number a row, where the Gumbel trick would take one a pixel.
            totals = logits.softmax(-1).cumsum(-1)
            threshold = (1 - uniform(len(logits), 1)) * totals[:, -1:]
            return torch.searchsorted(totals, threshold).squeeze(-1).clamp(max=logits.shape[1] - 1)

        tiny = torch.finfo(torch.float32).tiny
        gumbel = -(-uniform(*self._available.shape).clamp(min=tiny).log()).log()
        return self._choose(gumbel, by_inverse_cdf, record)

    def _choose(
        self,
        noise: Tensor | float,
        choose: Callable[[Tensor, Tensor | None], Tensor],
        record: Tensor | None,
    ) -> Action[Tensor]:
        """Writes each head's log-probability into `record[T * B, 1 + K]`, if given."""
        masked = self._function_log_probs()
        # Masked again, so that not even NaN logits pick an unavailable function.
        function = (masked + noise).where(self._available, -torch.inf).argmax(-1)
        arguments = function.new_full((len(function), self._uses.shape[1]), UNUSED)
        if record is not None:
            record[:, 0] = _pick(masked, function)
        for argument, rows in self._used_arguments(function):
            logits, pixels = self._options(argument, rows, function)
            chosen = choose(logits, pixels)
            picked = chosen if pixels is None else _pick(pixels, chosen).long()
            arguments[rows, argument] = picked
            if record is not None:
                record[rows, 1 + argument] = (
                    _pick(logits.log_softmax(-1), picked)
                    if pixels is None
                    else _log_prob_of_pixel(logits.softmax(-1), pixels, picked)
                )
        if self._dense is not None:
            arguments = arguments.where(self._uses[function], UNUSED)
        return Action(function.view(self._shape), arguments.unflatten(0, self._shape))

    def _used_arguments(self, function: Tensor) -> Iterator[tuple[int, Tensor]]:
        """Each argument to compute, with its rows `[R]`."""
        if self._dense is not None:
            rows = torch.arange(len(function), device=function.device)
            yield from ((argument, rows) for argument in self._dense)
            return
        used = self._uses[function]
        for argument, is_used in enumerate(used.any(0).tolist()):
            if is_used:
                yield argument, used[:, argument].nonzero().squeeze(1)

    def _options(
        self, argument: int, rows: Tensor, function: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """Logits `[R, size]`, and the pixels that they stand for if they are of candidates."""
        if self._output.candidates and argument in SPATIAL_ARGUMENTS:
            return self._output.candidates(argument, rows, function[rows])
        return self._output.argument_logits(argument, rows, function[rows]).float(), None


def heads_used(action: Action[Tensor]) -> Tensor:
    """`[T, B, 1 + K]` bool."""
    return torch.nn.functional.pad(action.arguments != UNUSED, (1, 0), value=True)


def _describe_heads(choices: Sequence[Choice], used: Tensor) -> Heads:
    log_probs = [choice.log_prob() for choice in choices]
    entropies = [choice.entropy() for choice in choices]
    return Heads(by_head(choices, log_probs, used), by_head(choices, entropies, used), used)


def by_head(choices: Sequence[Choice], values: Sequence[Tensor], used: Tensor) -> Tensor:
    """Lay an `[R]` for each choice out like `used[T, B, 1 + K]`, with 0 where that is false."""
    zeros = torch.zeros_like(values[0])
    columns = [zeros] * used.shape[-1]
    for choice, value in zip(choices, values, strict=True):
        columns[choice.head] = zeros.index_copy(0, choice.rows, value)
    return torch.stack(columns, -1).view(used.shape) * used


def _pick(scores: Tensor, index: Tensor) -> Tensor:
    return scores.gather(-1, index[:, None]).squeeze(-1)


def _on_pixel(probs: Tensor, pixels: Tensor, picked: Tensor) -> Tensor:
    """`probs[R, C]`, with 0 for the candidates that are not on the `picked[R]` pixel."""
    return probs * pixels.clone().eq_(picked[:, None].float())


def _sum_by_pixel(values: Tensor, pixels: Tensor) -> Tensor:
    """`[R, C]`: for each candidate, the sum of the `values` of all those on its pixel."""
    in_order, order = pixels.sort(-1)
    ranks = (in_order != in_order.roll(1, -1)).cumsum(-1) % pixels.shape[1]
    groups = torch.empty_like(ranks).scatter_(-1, order, ranks)
    return torch.zeros_like(values).scatter_add_(-1, groups, values).gather(-1, groups)


def _log_prob_of_pixel(probs: Tensor, pixels: Tensor, picked: Tensor) -> Tensor:
    return _on_pixel(probs, pixels, picked).sum(-1).clamp(min=MIN_PROBABILITY).log()
