"""Collects from several groups of environments at once, each in a thread of its own.

Waiting for a GPU and stepping the simulator both release Python's lock, so the games of one lane
go on while the GPU chooses the actions of another. No result depends on their timing.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from torch import Tensor

from sc2a2c.agents.experience.rollout import Collector, Rollout
from sc2a2c.envs.interface import Action, Observation


class Lanes:
    def __init__(self, collectors: Sequence[Collector], device: torch.device) -> None:
        """With more than one, their rollouts must have the same length and no unit list."""
        self.collectors = collectors
        # The threads last, because cuDNN keeps its plans for each. Each has its own current GPU.
        choose_gpu = partial(torch.cuda.set_device, device) if device.index else None
        self._threads = ThreadPoolExecutor(len(collectors), "lane", choose_gpu)

    def collect(self, *, taught: bool = False) -> Rollout:
        first, *others = self.collectors
        pending = [self._threads.submit(other.collect, taught=taught) for other in others]
        rollout = first.collect(taught=taught)
        return _side_by_side([rollout, *(one.result() for one in pending)]) if others else rollout


def _side_by_side(rollouts: Sequence[Rollout]) -> Rollout:
    """Joins them along the axis of environments."""

    def joined(parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), 1)

    lanes = dict(zip(Rollout._fields, zip(*rollouts, strict=True), strict=True))
    rest: dict[str, Any] = {
        name: joined(parts) for name, parts in lanes.items() if isinstance(parts[0], Tensor)
    }
    rest |= {name: sum(lanes[name]) for name in ("reward_sums", "ended", "steps", "restarts")}
    return Rollout(
        observation=Observation(*map(joined, zip(*lanes["observation"], strict=True))),
        action=Action(*map(joined, zip(*lanes["action"], strict=True))),
        state=tuple(map(torch.cat, zip(*lanes["state"], strict=True))),
        advice={
            head: joined([one[head] for one in lanes["advice"]]) for head in rollouts[0].advice
        },
        episodes=[episode for episodes in lanes["episodes"] for episode in episodes],
        **rest,
    )
