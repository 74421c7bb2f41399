"""The ground of a generated scenario."""

from random import Random
from typing import Any

import numpy as np

Table = dict[str, Any]  # of a scenario's file

_GAP = 4  # cells across a passage or a ramp


class Ground:
    """It is drawn with the agent on the left, and written out mirrored and turned at random."""

    def __init__(self, random: Random, width: int, height: int, *, turns: bool = True) -> None:
        self.width, self.height, self._random = width, height, random
        self._is_mirrored = random.random() < 0.5
        self._is_turned = turns and random.random() < 0.5
        self._cells = np.full((height, width), ".")  # the bottom row first

    def add_pillars(self) -> None:
        """In the middle third, and too far apart to close anything in."""
        for bottom in range(2, self.height - 4, 6):
            left = self._random.randrange(self.width // 3 + 1, 2 * self.width // 3 - 2)
            across, up = self._random.randint(1, 3), self._random.randint(1, 3)
            self._cells[bottom : bottom + up, left : left + across] = "#"

    def add_passage(self) -> None:
        wall = slice(self.width // 2 - 1, self.width // 2 + 1)
        self._cells[:, wall] = "#"
        self._cells[self._rows_of_a_gap(), wall] = "."

    def add_plateau(self) -> None:
        """Under the agent's units."""
        edge = self.width // 2 - 1
        self._cells[:, :edge] = "^"
        self._cells[self._rows_of_a_gap(), edge - 1 : edge + 2] = "/"

    def point(self, x: float, y: float) -> list[float]:
        x = self.width - x if self._is_mirrored else x
        return [round(value, 1) for value in ((y, x) if self._is_turned else (x, y))]

    def box(self, left: float, right: float) -> list[float]:
        """Of the whole height."""
        corners = self.point(left, 1), self.point(right, self.height - 1)
        return [*map(min, *corners), *map(max, *corners)]

    def table(self) -> Table:
        cells = self._cells[:, ::-1] if self._is_mirrored else self._cells
        cells = cells.T if self._is_turned else cells
        if (cells == ".").all():
            return {"size": list(cells.shape[::-1])}
        return {"terrain": ["".join(row) for row in cells[::-1].tolist()]}

    def _rows_of_a_gap(self) -> slice:
        first = self._random.randrange(3, self.height - _GAP - 2)
        return slice(first, first + _GAP)
