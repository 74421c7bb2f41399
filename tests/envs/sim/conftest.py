import pytest

from sc2a2c.envs.sim.sandbox import Sandbox
from sc2a2c.envs.tables import make_spec

SPEC = make_spec(resolution=48)  # two pixels to a world unit


@pytest.fixture
def field():
    """An empty map whose rules never interfere."""
    game = Sandbox("CollectMineralsAndGas", SPEC)
    game.remove(game.slots())
    return game


@pytest.fixture
def base():
    game = Sandbox("CollectMineralsAndGas", SPEC)
    game.run(1)
    return game
