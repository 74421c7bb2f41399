"""Trains sb3-contrib's MaskablePPO on MoveToBeacon: `python examples/maskable_ppo.py [STEPS]`."""

import sys

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from sc2a2c.gym.sb3 import SimVecEnv

RES = 16


def places(observation: dict[str, np.ndarray]) -> np.ndarray:
    """The column and row of the marine and of the beacon, one-hot: `[environments, 4 * RES]`."""
    pixels = (observation["units"][..., 2:4] * RES).astype(int)  # x and y are scaled to 0..1
    return np.eye(RES)[pixels].reshape(len(pixels), -1)


def make_envs(count: int, seed: int) -> SimVecEnv:
    return SimVecEnv("MoveToBeacon", count, seed=seed, features=places, res=RES, max_units=2)


torch.set_num_threads(1)
model = MaskablePPO(
    "MlpPolicy",
    make_envs(16, seed=0),
    n_steps=64,
    batch_size=256,
    n_epochs=4,
    gamma=0.9,
    learning_rate=3e-3,
    ent_coef=0.01,
    seed=0,
)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 400_000)
mean, _ = evaluate_policy(model, make_envs(4, seed=1000), n_eval_episodes=20, deterministic=False)
print(f"Simulator score: {mean:.1f}")
