"""A scripted agent for each mini-game, and one for all scenarios."""

from sc2a2c.agents.baselines.scripted.baseline import Baseline
from sc2a2c.agents.baselines.scripted.classic import WalkToBeacon
from sc2a2c.agents.baselines.scripted.economy import Expand, MarineFactory
from sc2a2c.agents.baselines.scripted.fights import Decoy, FocusFire, Sweep
from sc2a2c.agents.baselines.scripted.script import Script
from sc2a2c.agents.baselines.scripted.shards import SplitMarines

SCRIPTS: dict[str, type[Script]] = {
    "MoveToBeacon": WalkToBeacon,
    "CollectMineralShards": SplitMarines,
    "FindAndDefeatZerglings": Sweep,
    "DefeatRoaches": FocusFire,
    "DefeatZerglingsAndBanelings": Decoy,
    "CollectMineralsAndGas": Expand,
    "BuildMarines": MarineFactory,
}


def script_for(map_name: str, scenario: object = None) -> type[Script] | None:
    """None for a map of the real game's that has no script."""
    return SCRIPTS.get(map_name) if scenario is None else Baseline
