"""The game's ids of the unit types that agents tell apart by name."""

MARINE, SCV, BANELING, MEDIVAC = 48, 45, 9, 54
COMMAND_CENTER, SUPPLY_DEPOT, REFINERY, BARRACKS = 18, 19, 20, 21
MINERAL_FIELD, GEYSER = 341, 342
BEACON, MINERAL_SHARD = 317, 1680  # missing from pysc2's list
