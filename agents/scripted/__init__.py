"""A scripted agent for each map."""

from agents.scripted.classic import WalkToBeacon
from agents.scripted.economy import Expand, MarineFactory
from agents.scripted.fights import Decoy, FocusFire, Sweep
from agents.scripted.script import Script
from agents.scripted.shards import SplitMarines

SCRIPTS: dict[str, type[Script]] = {
    "MoveToBeacon": WalkToBeacon,
    "CollectMineralShards": SplitMarines,
    "FindAndDefeatZerglings": Sweep,
    "DefeatRoaches": FocusFire,
    "DefeatZerglingsAndBanelings": Decoy,
    "CollectMineralsAndGas": Expand,
    "BuildMarines": MarineFactory,
}
