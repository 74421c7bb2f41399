"""Random numbers. Each world has a stream of its own, so threads cannot change a game."""

import math

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import Box, World

# The constants of SplitMix64.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
# How far an episode's guesses and a loop's coins move the stream: released replays assume these.
_GUESSES_STRIDE, _LOOP_STRIDE = (np.uint64(draws * int(_INCREMENT) % 2**64) for draws in (19, 2))


@rule
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


@rule
def uniform(world: World, low: float, high: float) -> float:
    world.random_state += _INCREMENT
    return low + (high - low) * float(_mix(world.random_state) >> np.uint64(11)) * 2.0**-53


@rule
def _triangular(world: World, low: float, mode: float, high: float) -> float:
    edge = low if uniform(world, low, high) < mode else high
    return edge + (mode - edge) * math.sqrt(uniform(world, 0.0, 1.0))


@rule
def scramble(world: World, key: int) -> int:
    """64 random bits for each key, which leave the stream where it is."""
    return int(np.int64(_mix(world.random_state ^ _SECOND_MIX * np.uint64(key + 1))))


@rule
def next_loop(world: World) -> None:
    world.random_state += _LOOP_STRIDE


@rule
def draw_guesses(world: World) -> None:
    """From a stream of their own, so that one more guess does not change what a seed gives."""
    state = world.random_state
    world.random_state ^= _FIRST_MIX
    for index in range(len(world.guesses)):
        low, best, high = world.guess_low[index], world.guess_best[index], world.guess_high[index]
        world.guesses[index] = _triangular(world, low, best, high)
    world.random_state = state + _GUESSES_STRIDE


@rule
def point_in(world: World, box: Box) -> tuple[float, float]:
    return uniform(world, box.left, box.right), uniform(world, box.bottom, box.top)


@rule
def coin(world: World) -> bool:
    return uniform(world, 0.0, 1.0) < 0.5


@rule
def random_point(world: World, margin: float) -> tuple[float, float]:
    """A point of the playable area, at least `margin` from its edges."""
    area = world.playable
    x = uniform(world, area.left + margin, area.right - margin)
    return x, uniform(world, area.bottom + margin, area.top - margin)
