"""Chooses the device, and the number of torch's threads."""

import os

import torch

from sc2a2c.errors import UserError
from sc2a2c.system.cores import local_size, usable_cores

_CORES = torch.get_num_threads()


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        cause = "no usable GPU was found" if torch.version.cuda else "this torch is a CPU build"
        raise UserError(f"CUDA was asked for, but {cause}. Use --device cpu or --device auto.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if local_size() == 1:
        return torch.device("cuda")
    if local_size() > torch.cuda.device_count():
        raise UserError(
            f"{local_size()} workers on this machine need a GPU each, and it has"
            f" {torch.cuda.device_count()}. Lower --nproc-per-node, or use --device cpu."
        )
    torch.cuda.set_device(index := int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cuda", index)


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads or min(_CORES, usable_cores()))
