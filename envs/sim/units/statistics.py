"""What anyone can look up about a unit type, as inputs for a network."""

from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.traits import AIR, SECOND, Kind


def type_statistics() -> tuple[tuple[float, ...], ...]:
    """For `EnvSpec.type_statistics`."""
    return tuple(
        (int(kind.type_id), *(round(float(x), 4) for x in _scaled(kind))) for kind in KINDS
    )


def splash_of(kind: Kind) -> float:
    """About how far from its target a hit does harm."""
    wide = kind.blast_radius + kind.beam_length + kind.quarter_splash + kind.cleave_radius
    return float(wide + kind.bounces + kind.flame_length / 4)


def _scaled(kind: Kind) -> tuple[float, ...]:
    return (
        kind.weapon_range / 6,
        kind.speed * SECOND / 3,
        kind.damage * kind.hits / 20,
        kind.period / SECOND / 2,
        splash_of(kind) / 2.5,
        kind.armour / 2,
        kind.layer == AIR,
        kind.heal_rate > 0,
    )
