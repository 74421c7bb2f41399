"""Moves arrays to a network's device."""

import numpy as np
import torch
from torch import Tensor


def share(array: np.ndarray, device: torch.device) -> Tensor:
    """On the CPU it is the same memory. A GPU's copy goes through pinned memory, so the host
    works on while it travels.
    """
    tensor = torch.from_numpy(array)
    if device.type == "cpu":
        return tensor
    if device.type == "cuda" and array.size:
        tensor = tensor.contiguous().pin_memory()
    return tensor.to(device, non_blocking=True)
