"""Chooses the device, and the number of torch's threads."""

import os
import re

import torch

from sc2a2c.errors import UserError
from sc2a2c.system.console import notify
from sc2a2c.system.cores import local_size, usable_cores

_CORES = torch.get_num_threads()


def pick_device(name: str, reads_screen: bool) -> torch.device:
    """A network that reads no screen layers is so small that calls to a GPU would slow it down."""
    if name == "cpu" or (name == "auto" and not reads_screen):
        return torch.device("cpu")
    if cause := why_no_gpu():
        if name == "cuda":
            raise UserError(f"CUDA was asked for, but {cause}. Use --device cpu or --device auto.")
        if torch.cuda.is_available():
            notify(f"Using the CPU, since {cause}.")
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


def why_no_gpu() -> str:
    """Empty if torch can use one."""
    if not torch.cuda.is_available():
        return "no usable GPU was found" if torch.version.cuda else "this torch is a CPU build"
    # Machine code serves later cards of its generation, and PTX all later ones. ROCm lists neither.
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    card = torch.cuda.get_device_capability()
    if not built or any(
        (int(major), int(minor)) <= card and (form == "compute" or int(major) == card[0])
        for form, major, minor in built
    ):
        return ""
    return (
        f"this build of torch does not support the {torch.cuda.get_device_name()}, which has"
        f" compute capability {card[0]}.{card[1]} (pytorch.org has other builds)"
    )


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads or min(_CORES, usable_cores()))
