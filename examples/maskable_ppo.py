"""Trains sb3-contrib's MaskablePPO on MoveToBeacon: `python examples/maskable_ppo.py [STEPS]`."""

import sys

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env

RES = 16


def make_env() -> gymnasium.Env:
    env = gymnasium.make("sc2a2c.gym:sc2a2c/MoveToBeacon-v0", res=RES, max_units=2)

    def places(observation: dict[str, np.ndarray]) -> np.ndarray:
        """The column and row of the marine and of the beacon, one-hot."""
        pixels = (observation["units"][:, 2:4] * RES / 24).astype(int)
        return np.eye(RES, dtype=np.float32)[pixels].ravel()

    space = gymnasium.spaces.Box(0, 1, (4 * RES,))
    return gymnasium.wrappers.TransformObservation(env, places, space)


torch.set_num_threads(1)
model = MaskablePPO(
    "MlpPolicy",
    make_vec_env(make_env, n_envs=16, seed=0),
    n_steps=64,
    batch_size=256,
    n_epochs=4,
    gamma=0.9,
    learning_rate=3e-3,
    ent_coef=0.01,
    seed=0,
)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 400_000)
unseen = make_vec_env(make_env, n_envs=4, seed=1000)
mean, _ = evaluate_policy(model, unseen, n_eval_episodes=20, deterministic=False)
print(f"Simulator score: {mean:.1f}")
