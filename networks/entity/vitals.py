"""The inputs that matter once units differ in kind: size, life in points, shields and energy."""

import torch
from torch import Tensor

from sc2a2c.envs.spec import UNIT, EnvSpec

VITALS = 5
POINTS = 100.0  # of life, shield or energy, that make an input of about 1


def has_vitals(spec: EnvSpec) -> bool:
    """True on a scenario. The mini-games' unit list has no shields and no energy."""
    return "shield" in spec.unit_features


def vitals(units: Tensor) -> Tensor:
    """`[..., features]` -> `[..., VITALS]`."""
    shield, radius = units[..., UNIT.shield], units[..., UNIT.radius]
    points = torch.stack([units[..., UNIT.health], shield, units[..., UNIT.energy]], -1)
    share = shield / units[..., UNIT.shield_max].clamp(min=1)
    return torch.cat([(points / POINTS).asinh(), share[..., None], radius[..., None]], -1)
