"""Prints the best steps per second of JaxMARL's SMAX on one core, on Linux. Needs `jaxmarl` alone.

Its 11 units are fewer than the 13 that DefeatRoaches starts with, and a step is 8 ticks in both.
"""

import os
import time
from functools import partial

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads

import jax  # noqa: E402
from jaxmarl import make  # noqa: E402
from jaxmarl.environments.smax import map_name_to_scenario  # noqa: E402

_STEPS = 100
_ENV = make("HeuristicEnemySMAX", scenario=map_name_to_scenario("5m_vs_6m"))


@partial(jax.jit, static_argnums=0)
def _play(games: int) -> jax.Array:
    def step(state: object, key: jax.Array) -> tuple[object, jax.Array]:
        choices = jax.random.randint(key, (_ENV.num_agents, games), 0, 11)
        actions = dict(zip(_ENV.agents, choices, strict=True))
        seen, state, *_ = jax.vmap(_ENV.step)(jax.random.split(key, games), state, actions)
        return state, sum(seen[agent].sum() for agent in _ENV.agents)  # or none would be computed

    key = jax.random.PRNGKey(0)
    _, state = jax.vmap(_ENV.reset)(jax.random.split(key, games))
    return jax.lax.scan(step, state, jax.random.split(key, _STEPS))[1]


def _rate(games: int) -> float:
    _play(games).block_until_ready()  # compiles
    began = time.perf_counter()
    _play(games).block_until_ready()
    return games * _STEPS / (time.perf_counter() - began)


if __name__ == "__main__":
    print(max(map(_rate, (32, 512))))
