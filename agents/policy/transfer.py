"""Moves observations to the network's device, and actions back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.networks.devices import share

_ALIGNMENT = 16  # bytes


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy, even on the CPU."""
    return share(array.copy() if device.type == "cpu" else array, device)


def upload_together(arrays: Sequence[np.ndarray], device: torch.device) -> list[Tensor]:
    """Copies. To a GPU they all travel as one block of pinned bytes, of which each is a view."""
    if device.type == "cpu":
        return [upload(array, device) for array in arrays]
    return _as_one_block(arrays, device)


def _as_one_block(arrays: Sequence[np.ndarray], device: torch.device) -> list[Tensor]:
    spans, end = [], 0
    for array in arrays:
        spans.append(slice(end, end + array.nbytes))
        end += array.nbytes + -array.nbytes % _ALIGNMENT
    block = torch.empty(end, dtype=torch.uint8, pin_memory=device.type == "cuda")
    for array, span in zip(arrays, spans, strict=True):
        block.numpy()[span].view(array.dtype).reshape(array.shape)[...] = array
    moved = block.to(device, non_blocking=True)
    return [
        moved[span].view(getattr(torch, array.dtype.name)).view(array.shape)
        for array, span in zip(arrays, spans, strict=True)
    ]


def to_tensors(
    observation: Observation[np.ndarray], starts: np.ndarray, device: torch.device
) -> tuple[Observation[Tensor], Tensor]:
    """Copies with a time axis, `[1, B]`, and the unit list cut to its longest count.

    Layers stay 16-bit integers. The network expands them on its own device.
    """
    longest = max(1, int(observation.unit_count.max()))
    cut = observation._replace(units=observation.units[:, :longest])
    *parts, its_starts = upload_together([part[None] for part in (*cut, starts)], device)
    return Observation(*parts), its_starts


def to_arrays(action: Action[Tensor], observation: Observation[np.ndarray]) -> Action[np.ndarray]:
    """`[1, B, A]` tensors -> arrays, with an actor axis only if the observation has one.

    It waits for a GPU once.
    """
    picks = torch.cat([action.function[..., None], action.arguments], -1).cpu().numpy()
    picks = picks.reshape(*observation.available.shape[:-1], -1)
    return Action(picks[..., 0], picks[..., 1:])
