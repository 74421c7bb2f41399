"""What a per-unit policy makes of a recorded game. T is steps, A allies, F actions."""

import numpy as np
import torch

from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.interface import allocate_observation
from sc2a2c.envs.smac.env import write_observation
from sc2a2c.envs.team import STOP
from sc2a2c.replays.file import SORTS, Replay
from sc2a2c.replays.team import play_again


@torch.no_grad()
def judge_team(replay: Replay, policy: Policy) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`[T]` log-probabilities, `[T]` values, and the living units' mean `[T, SORTS]`."""
    seen, state = allocate_observation(policy.network.spec, 1), policy.initial_state(1)
    log_probs, values, shares = [], [], []
    for step, (actions, battles) in enumerate(
        zip(replay.actions, play_again(replay.header, replay.actions), strict=False)
    ):
        write_observation(battles, seen, battles.everyone)
        distribution, output, state = policy(
            *policy.observe(seen, np.array([step == 0]), state), state
        )
        alive = seen.available[0, :, STOP]
        probs = distribution.function.by_value(distribution.function.probs).cpu().numpy()[alive]
        taken = (probs * (np.arange(probs.shape[1]) == actions[alive, None])).sum(1)
        with np.errstate(divide="ignore"):
            log_probs.append(np.log(taken).sum())
        values.append(output.value.item())
        shares.append(
            np.bincount(replay.sorts_of(np.arange(probs.shape[1])), probs.mean(0), len(SORTS))
        )
    return np.array(log_probs), np.array(values), np.array(shares)
