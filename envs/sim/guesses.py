"""Every constant that the game's data does not give, with the range that `--randomize` draws from.

A rule reads one as `world.guesses[guess.SHARD_REACH]`. Distances are world units, times loops.
"""

from typing import NamedTuple


class Guess(NamedTuple):
    name: str
    value: float
    low: float
    high: float


GUESSES: list[Guess] = []


def _guess(name: str, value: float, low: float, high: float) -> int:
    GUESSES.append(Guess(name, value, low, high))
    return len(GUESSES) - 1


# Between centres; and how often a shard looks for a marine.
SHARD_REACH = _guess("shard_reach", 1.875, 1.5, 2.0)
SHARD_POLL = _guess("shard_poll", 8, 4, 10)

# A group up to this wide keeps its shape, if sent this far outside its bounding box.
FORMATION_WIDTH = _guess("formation_width", 6.0, 4.0, 8.0)
FORMATION_MARGIN = _guess("formation_margin", 0.375, 0.0, 1.0)
# The share of its offset from the group's centre that a unit then keeps.
FORMATION_KEEP = _guess("formation_keep", 1.0, 0.3, 1.0)
# The share of an overlap with a walking friend that an idle unit takes.
IDLE_YIELD = _guess("idle_yield", 0.875, 0.5, 1.0)
# The gap at which a unit starts to steer round another, and the gap that it aims to leave.
LOOK_AHEAD = _guess("look_ahead", 1.5, 0.75, 2.5)
CLEARANCE = _guess("clearance", 0.25, 0.0, 0.4)
# In choosing a side, how much the way that it faces counts, beside the way to its goal.
PERSISTENCE = _guess("persistence", 0.15, 0.05, 0.3)
# A unit that gets no nearer for this long gives up.
PATIENCE = _guess("patience", 16, 8, 48)
FOLLOW_GAP = _guess("follow_gap", 0.1, 0.05, 0.5)

# Added to weapon, scan and blast ranges, which are taken from edge to edge.
RANGE_EXTRA = _guess("range_extra", 0.0, 0.0, 0.15)
# How often a unit looks for a better target.
SCAN_PERIOD = _guess("scan_period", 8, 4, 10)
# Added to the radius of a call for help, which is taken from edge to edge.
HELP_EXTRA = _guess("help_extra", 0.0, -0.75, 0.5)
# The longest that an idle unit takes to set off once it is hit or called.
REACTION = _guess("reaction", 2, 0, 8)

# The gap at which a worker can harvest, deliver or build.
WORK_GAP = _guess("work_gap", 0.1, 0.05, 0.25)
# A worker's braking, as a multiple of its acceleration.
BRAKING = _guess("braking", 1.0, 0.8, 1.5)
# How far a worker at a busy field looks for a free one.
FIELD_SWITCH_RADIUS = _guess("field_switch_radius", 10.0, 2.0, 10.0)
# How far outside the playable area a building's centre may lie. Real ones stand on its edge.
BUILD_OVERHANG = _guess("build_overhang", 0.0, 0.0, 1.0)
# How long a building takes to lift off or to land.
LIFT_LOOPS = _guess("lift_loops", 32, 24, 64)

# A unit that has lost its target walks home from this far; the game's may be up to 5.
HOME_RADIUS = _guess("home_radius", 1.0, 0.5, 5.0)
# Above a half, it looks for targets on the way.
HOME_ALERTNESS = _guess("home_alertness", 1.0, 0.0, 1.0)
