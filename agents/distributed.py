"""The processes that train together. Alone, every operation here does nothing."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

_Item = TypeVar("_Item")


class RankLostError(ConnectionError):
    """Another process has died or cannot be reached."""


class Ranks:
    """Every rank must make the same calls in the same order."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size
        self._waited = 0.0

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def own_envs(self, envs: int) -> int:
        """How many environments this process plays, given the setting."""
        return envs

    def take_waiting_seconds(self) -> float:
        """The time spent on exchanges with the others since the last call."""
        waited, self._waited = self._waited, 0.0
        return waited

    def sum(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            tensor = tensor.clone()
            with self._waiting(), _reaching_others():
                distributed.all_reduce(tensor)
        return tensor

    def sum_in_time(self, tensor: Tensor) -> Tensor:
        """`sum` for `[n, T, 1]`, where T may differ between the ranks."""
        length = tensor.shape[1]
        padded = torch.nn.functional.pad(tensor, (0, 0, 0, max(self.gather(length)) - length))
        return self.sum(padded)[:, :length]

    def sum_gradients(self, parameters: Sequence[Tensor], loss: Tensor) -> Tensor:
        """Sums the gradients in place, and returns the sum of the losses."""
        if self.size == 1:
            return loss
        if not loss.is_cpu:  # every rank then computes the same heads, used or not
            parameters = [p for p in parameters if p.grad is not None]
        parts = [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters]
        reached = torch.tensor([float(p.grad is not None) for p in parameters])
        parts += [loss[None], reached] if loss.is_cpu else [loss[None]]
        sums = self.sum(torch.cat(parts)).split([len(part) for part in parts])
        anywhere = (sums[-1] if loss.is_cpu else reached).tolist()
        for parameter, gradient, is_reached in zip(parameters, sums, anywhere, strict=False):
            # A head that no rank used keeps no gradient, so the optimiser passes over it.
            parameter.grad = gradient.view_as(parameter) if is_reached else None
        return sums[len(parameters)][0]

    def gather(self, item: _Item) -> list[_Item]:
        """Every rank's item, in the ranks' order."""
        items = [item] * self.size
        if self.size > 1:
            with self._waiting(), _reaching_others():
                distributed.all_gather_object(items, item)
        return items

    def broadcast(self, item: Any) -> Any:
        """The leader's item."""
        box = [item]
        if self.size > 1:
            with self._waiting(), _reaching_others():
                distributed.broadcast_object_list(box, 0)
        return box[0]

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._waited += time.perf_counter() - began


ALONE = Ranks()


@contextlib.contextmanager
def _reaching_others() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).partition("\n")[0].partition(". This is typically")[0]
        raise RankLostError(
            f"lost contact with another rank ({cause})."
            " The run goes on from its last checkpoint when it is started again with --resume,"
            " or by torchrun's --max-restarts."
        ) from None
