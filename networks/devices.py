"""The two things that differ between the CPU and a GPU: copying, and skipping work."""

from collections.abc import Iterable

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


def needed(mask: Tensor) -> Tensor:
    """The indices that `mask[..., n]` marks anywhere, which are all that is worth computing.

    On a GPU it is all n of them, since finding out would make the host wait.
    """
    if not mask.is_cpu:
        return torch.arange(mask.shape[-1], device=mask.device)
    return torch.from_numpy(np.flatnonzero(mask.numpy().reshape(-1, mask.shape[-1]).any(0)))


def needed_rows(mask: Tensor, columns: Iterable[int]) -> dict[int, Tensor]:
    """The rows that `mask[M, n]` marks in each of the columns that has some. On a GPU, all M."""
    if not mask.is_cpu:
        return dict.fromkeys(columns, torch.arange(len(mask), device=mask.device))
    marks = mask.numpy()
    rows = ((column, marks[:, column].nonzero()[0]) for column in columns)
    return {column: torch.from_numpy(found) for column, found in rows if len(found)}
