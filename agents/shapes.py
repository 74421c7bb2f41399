"""Catches `[B]` against `[B, 1]`, which would otherwise broadcast to a wrong loss in silence."""

from torch import Tensor


def check_same_shape(**tensors: Tensor) -> None:
    shapes = {name: list(tensor.shape) for name, tensor in tensors.items()}
    first, *others = shapes.values()
    if any(shape != first for shape in others):
        found = ", ".join(f"{name} is {shape}" for name, shape in shapes.items())
        raise ValueError(f"these must have the same shape, but {found}")
