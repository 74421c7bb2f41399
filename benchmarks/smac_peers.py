"""Prints the steps a second of random play in another simulator: `smac_peers.py smax|smaclite MAP`.

It needs only that simulator: `jaxmarl` from PyPI, or uoe-agents/smaclite from GitHub. A step is 8
ticks in both, as it is here, and gives the observations, the state and the available actions.
"""

import importlib
import sys
import time
from functools import partial
from typing import Any

import numpy as np

_SMAX_STEPS, _SMACLITE_STEPS = 20, 100


def smax_rate(name: str) -> float:
    """The better of two numbers of games."""
    import jax
    from jaxmarl import make
    from jaxmarl.environments.smax import map_name_to_scenario

    env = make("HeuristicEnemySMAX", scenario=map_name_to_scenario(name))

    @partial(jax.jit, static_argnums=0)
    def play(games: int) -> Any:
        def step(state: Any, key: Any) -> tuple[Any, Any]:
            available = jax.vmap(env.get_avail_actions)(state)
            urges = jax.random.uniform(key, (env.num_agents, *available[env.agents[0]].shape))
            actions = {a: (urges[n] * available[a]).argmax(-1) for n, a in enumerate(env.agents)}
            seen, state, *_ = jax.vmap(env.step)(jax.random.split(key, games), state, actions)
            return state, sum(part.sum() for part in seen.values())  # or none would be computed

        key = jax.random.PRNGKey(0)
        _, state = jax.vmap(env.reset)(jax.random.split(key, games))
        return jax.lax.scan(step, state, jax.random.split(key, _SMAX_STEPS))[1]

    def rate(games: int) -> float:
        play(games).block_until_ready()  # compiles
        began = time.perf_counter()
        play(games).block_until_ready()
        return games * _SMAX_STEPS / (time.perf_counter() - began)

    return max(map(rate, (32, 256)))


def smaclite_rate(name: str) -> float:
    import gymnasium

    importlib.import_module("smaclite")  # which registers its maps
    env: Any = gymnasium.make(f"smaclite/{name}-v0").unwrapped
    env.reset(seed=0)
    random, began = np.random.default_rng(0), time.perf_counter()
    for _ in range(_SMACLITE_STEPS):
        env.get_state()
        available = np.array(env.get_avail_actions())
        if env.step((random.random(available.shape) * available).argmax(1).tolist())[2]:
            env.reset()
    return _SMACLITE_STEPS / (time.perf_counter() - began)


if __name__ == "__main__":
    print({"smax": smax_rate, "smaclite": smaclite_rate}[sys.argv[1]](sys.argv[2]))
