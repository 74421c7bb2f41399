import pytest

from envs.sim.scenario import Scenario
from envs.tables import make_spec

SPEC = make_spec(resolution=48)  # two pixels to a world unit


@pytest.fixture
def field():
    """An empty map whose rules never interfere."""
    game = Scenario("CollectMineralsAndGas", SPEC)
    game.remove(game.slots())
    return game


@pytest.fixture
def base():
    game = Scenario("CollectMineralsAndGas", SPEC)
    game.run(1)
    return game
