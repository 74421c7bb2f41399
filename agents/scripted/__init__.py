"""A scripted agent for each map."""

from sc2a2c.agents.scripted.classic import WalkToBeacon
from sc2a2c.agents.scripted.economy import Expand, MarineFactory
from sc2a2c.agents.scripted.fights import Decoy, FocusFire, Sweep
from sc2a2c.agents.scripted.script import Script
from sc2a2c.agents.scripted.shards import SplitMarines

SCRIPTS: dict[str, type[Script]] = {
    "MoveToBeacon": WalkToBeacon,
    "CollectMineralShards": SplitMarines,
    "FindAndDefeatZerglings": Sweep,
    "DefeatRoaches": FocusFire,
    "DefeatZerglingsAndBanelings": Decoy,
    "CollectMineralsAndGas": Expand,
    "BuildMarines": MarineFactory,
}
