"""Reads SMAC's actions as marks that a picture can show."""

from collections.abc import Iterator
from typing import NamedTuple

from sc2a2c.envs.team import DIRECTIONS, FIRST_MOVE, FIRST_TARGET, NO_OP


class Mark(NamedTuple):
    """What one unit was told. Without a target or a direction, that was to stop."""

    identity: int
    target: int  # an identity; negative for none
    across: int
    down: int


def choices_of(actions: list[int], identities: list[int], healers: set[int]) -> Iterator[Mark]:
    """`identities` are those of the allies, and then of the targets."""
    for identity, action in zip(identities, actions, strict=False):
        if action >= FIRST_TARGET:
            targets = identities if identity in healers else identities[len(actions) :]
            for target in targets[action - FIRST_TARGET :][:1]:
                yield Mark(identity, target, 0, 0)
        elif action != NO_OP:
            across, up = DIRECTIONS[action - FIRST_MOVE] if action >= FIRST_MOVE else (0, 0)
            yield Mark(identity, -1, across, -up)
