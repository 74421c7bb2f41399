"""Moves observations to the network's device, and actions back."""

import numpy as np
import torch
from torch import Tensor

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.networks.devices import share


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy, even on the CPU."""
    return share(array.copy() if device.type == "cpu" else array, device)


def to_tensors(observation: Observation[np.ndarray], device: torch.device) -> Observation[Tensor]:
    """A copy with a time axis, `[1, B]`, and the unit list cut to its longest count."""
    longest = max(1, int(observation.unit_count.max()))
    cut = observation._replace(units=observation.units[:, :longest])
    return Observation(*(upload(part[None], device) for part in cut))


def to_arrays(action: Action[Tensor], observation: Observation[np.ndarray]) -> Action[np.ndarray]:
    """`[1, B, A]` tensors -> arrays, with an actor axis only if the observation has one.

    It waits for a GPU once.
    """
    picks = torch.cat([action.function[..., None], action.arguments], -1).cpu().numpy()
    picks = picks.reshape(*observation.available.shape[:-1], -1)
    return Action(picks[..., 0], picks[..., 1:])
