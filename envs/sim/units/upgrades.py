"""The upgrades that are modelled. Each side has a level in each line, and 0 without research."""

LINE_COUNT = 15
(
    NO_LINE, STIMPACK, BLINK_TECH, INFANTRY_WEAPONS, INFANTRY_ARMOUR, VEHICLE_WEAPONS,
    VEHICLE_ARMOUR, PROTOSS_WEAPONS, PROTOSS_ARMOUR, PROTOSS_SHIELDS, MELEE_ATTACKS,
    MISSILE_ATTACKS, GROUND_CARAPACE, FLYER_ATTACKS, FLYER_CARAPACE,
) = range(LINE_COUNT)  # fmt: skip

_LEVELLED = {
    "TerranInfantryWeapons": INFANTRY_WEAPONS,
    "TerranInfantryArmors": INFANTRY_ARMOUR,
    "TerranVehicleWeapons": VEHICLE_WEAPONS,
    "TerranVehicleAndShipArmors": VEHICLE_ARMOUR,
    "ProtossGroundWeapons": PROTOSS_WEAPONS,
    "ProtossGroundArmors": PROTOSS_ARMOUR,
    "ProtossShields": PROTOSS_SHIELDS,
    "ZergMeleeWeapons": MELEE_ATTACKS,
    "ZergMissileWeapons": MISSILE_ATTACKS,
    "ZergGroundArmors": GROUND_CARAPACE,
    "ZergFlyerWeapons": FLYER_ATTACKS,
    "ZergFlyerArmors": FLYER_CARAPACE,
}
# By pysc2's name: the line and the level.
UPGRADES = {"Stimpack": (STIMPACK, 1), "Blink": (BLINK_TECH, 1)} | {
    f"{name}Level{level}": (line, level) for name, line in _LEVELLED.items() for level in (1, 2, 3)
}
