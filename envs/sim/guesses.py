"""Every constant and rule that the game's data does not give, in world units and loops.

Each has the value that fits the real game best, and a range from which training draws. A rule reads
one as `world.guesses[guess.SHARD_REACH]`. benchmarks/fit_rules.py gives the values and ranges of
those that the recordings bear on. Where they rule out every other value, the range has no width.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Guess(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    unrecorded: float  # its value in a replay that does not record it


GUESSES: list[Guess] = []
YES = 0.5  # a choice between two rules is a guess too, and holds above this


def _guess(name: str, value: float, low: float, high: float, *, unrecorded: float) -> int:
    GUESSES.append(Guess(name, value, low, high, unrecorded))
    return len(GUESSES) - 1


def best_fit() -> dict[str, float]:
    return {guess.name: float(guess.value) for guess in GUESSES}


def as_recorded(stored: Mapping[str, float]) -> dict[str, float]:
    """The guesses with which a replay plays again. The rules are safe only with likely values."""
    limits = {name: (min(values), max(values)) for name, *values in GUESSES}
    recorded = {guess.name: stored.get(guess.name, guess.unrecorded) for guess in GUESSES}
    return {name: min(max(recorded[name], low), high) for name, (low, high) in limits.items()}


def can_be_guesses(stored: Mapping[str, object]) -> bool:
    return all(isinstance(value, float) and abs(value) < 1e6 for value in stored.values())


# Between centres; and how often a shard looks for a marine.
SHARD_REACH = _guess("shard_reach", 1.875, 1.875, 2.0, unrecorded=1.875)
SHARD_POLL = _guess("shard_poll", 8, 4, 10, unrecorded=8)

# A group up to this wide keeps its shape, if sent this far outside its bounding box.
FORMATION_WIDTH = _guess("formation_width", 6.0, 4.0, 8.0, unrecorded=6.0)
FORMATION_MARGIN = _guess("formation_margin", 0.375, 0.0, 1.0, unrecorded=0.375)
# The share of its offset from the group's centre that a unit then keeps.
FORMATION_KEEP = _guess("formation_keep", 1.0, 0.8, 1.0, unrecorded=1.0)
# The share of an overlap with a walking friend that an idle unit takes.
IDLE_YIELD = _guess("idle_yield", 0.875, 0.5, 1.0, unrecorded=0.875)
# Of an overlap between walking friends, the share that falls to whichever caused it.
WALKER_BLAME = _guess("walker_blame", 0.4, 0.0, 0.8, unrecorded=0.0)
# The gap at which a unit starts to steer round another, and the gap that it aims to leave.
LOOK_AHEAD = _guess("look_ahead", 1.5, 0.75, 2.5, unrecorded=1.5)
CLEARANCE = _guess("clearance", 0.35, 0.1, 0.5, unrecorded=0.25)
# A unit is not in its way if they would overlap by less than this.
GRAZE = _guess("graze", 0.15, 0.0, 0.15, unrecorded=0.0)
# In a chase, how many units that leave no gap it sees as one wall.
CHASE_WALL = _guess("chase_wall", 2, 2, 2, unrecorded=3)
# Whether it knows where a friend was told to move, or only which way that friend faces.
KNOWS_ORDERS = _guess("knows_orders", 1, 1, 1, unrecorded=0)
# In choosing a side, how much the way that it faces counts, beside the way to a point or a target.
PERSISTENCE = _guess("persistence", 0.1, 0.0, 0.3, unrecorded=0.15)
CHASE_PERSISTENCE = _guess("chase_persistence", 0.35, 0.15, 0.65, unrecorded=0.15)
# A unit that gets no nearer for this long gives up.
PATIENCE = _guess("patience", 16, 8, 48, unrecorded=16)
FOLLOW_GAP = _guess("follow_gap", 0.1, 0.05, 0.5, unrecorded=0.1)

# Added to weapon, scan and blast ranges, which are taken from edge to edge.
RANGE_EXTRA = _guess("range_extra", 0.0, 0.0, 0.0, unrecorded=0.0)
# Added to the range of a melee weapon, and to the radius of a beam, into which a crowd may walk.
MELEE_EXTRA = _guess("melee_extra", 0.075, 0.0, 0.15, unrecorded=0.0)
BEAM_EXTRA = _guess("beam_extra", 0.13, 0.05, 0.22, unrecorded=0.0)
# After a hit, a melee unit lets its target go for this share of its backswing, or of its slop.
MELEE_PAUSE = _guess("melee_pause", 1.0, 0.0, 1.0, unrecorded=1.0)
MELEE_SLOP = _guess("melee_slop", 0.0, 0.0, 1.0, unrecorded=1.0)
# How often a unit looks for a better target, and whether a hit makes it think again at once.
SCAN_PERIOD = _guess("scan_period", 8, 8, 10, unrecorded=8)
TURNS_WHEN_HIT = _guess("turns_when_hit", 1, 0, 1, unrecorded=1)
# How much nearer another must be for it to leave a target that attacks someone else, or no one.
LOYALTY = _guess("loyalty", 0.5, 0.3, 3.0, unrecorded=100)
LOYALTY_TO_IDLE = _guess("loyalty_to_idle", 0.0, 0.0, 0.7, unrecorded=100)
# Whether a passive unit is a threat because its turret fires by itself.
TURRETS_THREATEN = _guess("turrets_threaten", 1, 1, 1, unrecorded=0)
# Added to the radius of a call for help, which is taken from edge to edge.
HELP_EXTRA = _guess("help_extra", 0.0, -0.75, 0.5, unrecorded=0.0)
# The longest that an idle unit takes to set off once it is hit or called.
REACTION = _guess("reaction", 2, 0, 8, unrecorded=2)
# SMACv2's maps order an attack on the nearest ally. Whether an enemy that cannot hit it stays put.
HUNT_CAN_FAIL = _guess("hunt_can_fail", 1, 1, 1, unrecorded=0)

# The gap at which a worker can harvest, deliver or build.
WORK_GAP = _guess("work_gap", 0.1, 0.05, 0.18, unrecorded=0.1)
# A worker's braking, as a multiple of its acceleration.
BRAKING = _guess("braking", 1.0, 0.85, 1.1, unrecorded=1.0)
# How far a worker at a busy field looks for a free one.
FIELD_SWITCH_RADIUS = _guess("field_switch_radius", 10.0, 2.0, 10.0, unrecorded=10.0)
# How far outside the playable area a building's centre may lie. Real ones stand on its edge.
BUILD_OVERHANG = _guess("build_overhang", 0.0, 0.0, 1.0, unrecorded=0.0)
# How long a building takes to lift off or to land.
LIFT_LOOPS = _guess("lift_loops", 32, 24, 64, unrecorded=32)

# A unit that has lost its target walks home from this far; the game's may be up to 5.
HOME_RADIUS = _guess("home_radius", 1.0, 0.5, 5.0, unrecorded=1.0)
# Whether it looks for targets on the way.
HOME_ALERTNESS = _guess("home_alertness", 1, 0, 1, unrecorded=1)
