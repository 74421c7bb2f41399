"""The order in which the game tries the places round a point for a new unit."""

import math

import numpy as np

_LATTICE_RADIUS = 24


def _lattice() -> np.ndarray:
    """`[places, 2]`: the nearest first, and those as near in turns of four from the south."""

    def rank(place: tuple[int, int]) -> tuple[int, float, float]:
        quarter, angle = divmod(round(math.degrees(math.atan2(place[0], -place[1])) % 360, 6), 90)
        return place[0] ** 2 + place[1] ** 2, round(angle, 3), quarter

    line = range(-_LATTICE_RADIUS, _LATTICE_RADIUS + 1)
    return np.array(sorted(((x, y) for x in line for y in line), key=rank), np.int8)


LATTICE = _lattice()
