"""The fog memory in plain torch."""

import torch
from torch import Tensor

from sc2a2c.envs.spec import ENEMY
from sc2a2c.networks.base import State

LAYERS = ("visibility_map", "player_relative")
_IN_SIGHT = 2  # a value of visibility_map
_LOOPS_TO_FORGET = 1600  # ground then counts as unseen again


def nothing_seen(count: int, size: int) -> State:
    return torch.ones(count, size, size), torch.zeros(count, size, size)


def remember(visibility: Tensor, sides: Tensor, starts: Tensor, state: State, loops: int) -> State:
    """How stale each pixel is, from 0 in sight to 1, and whether it last held an enemy.

    Both are `[T, B, y, x]`, like the two layers; the last step of each is the next `state`.
    `loops` is the length of a step.
    """
    staleness, enemies = visibility.clone().ne_(_IN_SIGHT), sides.clone().eq_(ENEMY)
    (stale_before, enemies_before), ageing = state, loops / _LOOPS_TO_FORGET
    for stale, enemy, start in zip(staleness, enemies, starts[..., None, None], strict=True):
        enemies_before = enemy.addcmul_(enemies_before * ~start, stale).clamp_(max=1)
        stale_before = stale.mul_((stale_before + (start + ageing)).clamp_(max=1))
    return staleness, enemies
