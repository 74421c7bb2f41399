"""The game's balance versions, as far as they change a unit that the simulator has.

The mini-games pin no version, so they take the numbers of whichever game is installed.
"""

from typing import NamedTuple


class Balance(NamedTuple):
    command_center_supply: int
    command_center_cost: int


DEFAULT_BALANCE = "4.10"
# By the first game version that has each.
BALANCES = {"4.10": Balance(15, 400), "5.0.16": Balance(13, 400), "5.0.16b": Balance(13, 300)}
