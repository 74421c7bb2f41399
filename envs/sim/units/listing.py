"""The game's list of units. Its order is that of their turns, and of the raw interface.

A new unit goes to the front, and in each loop every unit in turn does so with probability 1/2.
SMAC numbers enemies by their places in it, so trained policies depend on this very shuffle.
"""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.rng import next_loop, scramble
from sc2a2c.envs.sim.state import World


@rule
def add_to_listing(world: World, slot: int) -> None:
    listing = world.listing
    for index in range(listing.count, 0, -1):
        listing.slots[index] = listing.slots[index - 1]
    listing.slots[0] = slot
    listing.count += 1


@rule
def drop_from_listing(world: World, slot: int) -> None:
    listing, kept = world.listing, 0
    for index in range(listing.count):
        listing.slots[kept] = listing.slots[index]
        kept += listing.slots[index] != slot
    listing.count = kept


@rule
def shuffle_listing(world: World) -> None:
    """Leaves a copy in `world.turns`, which holds still while units come and go."""
    listing, turns = world.listing.slots, world.turns.slots
    count = world.turns.count = world.listing.count
    moved = stayed = coins = 0
    for index in range(count):
        coins = coins >> 1 if index % 64 else scramble(world, index // 64)
        listing[stayed] = turns[moved] = listing[index]  # a branch would be mispredicted
        moved, stayed = moved + (coins & 1), stayed + 1 - (coins & 1)
    next_loop(world)
    for index in range(moved // 2):
        turns[index], turns[moved - 1 - index] = turns[moved - 1 - index], turns[index]
    for index in range(stayed):
        turns[moved + index] = listing[index]
    for index in range(count):
        listing[index] = turns[index]
