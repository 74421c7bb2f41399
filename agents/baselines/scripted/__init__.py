"""A scripted agent for each mini-game, by its name. Those for scenarios are in baseline.py."""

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
