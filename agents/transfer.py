"""Moves observations to the network's device, and actions back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sc2a2c.envs.interface import Action, Observation


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy. A GPU's goes through pinned memory, so the host works on while it travels."""
    if device.type == "cuda" and array.size:
        return torch.from_numpy(array).pin_memory().to(device, non_blocking=True)
    return torch.from_numpy(array.copy()).to(device)


def to_tensors(observation: Observation[np.ndarray], device: torch.device) -> Observation[Tensor]:
    """A copy with a time axis, `[1, B]`, and the unit list cut to its longest count."""
    longest = max(1, int(observation.unit_count.max()))
    cut = observation._replace(units=np.ascontiguousarray(observation.units[:, :longest]))
    return Observation(*(upload(part[None], device) for part in cut))


def join_in_time(observations: Sequence[Observation[Tensor]]) -> Observation[Tensor]:
    longest = max(step.units.shape[2] for step in observations)
    padded = [
        step._replace(units=torch.nn.functional.pad(step.units, (0, 0, 0, missing)))
        if (missing := longest - step.units.shape[2])
        else step
        for step in observations
    ]
    return Observation(*(torch.cat(parts) for parts in zip(*padded, strict=True)))


def to_arrays(action: Action[Tensor]) -> Action[np.ndarray]:
    """`[1, B]` tensors -> `[B]` arrays."""
    return Action(action.function[0].cpu().numpy(), action.arguments[0].cpu().numpy())
