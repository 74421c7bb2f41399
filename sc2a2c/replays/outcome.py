"""How an episode ended for its first player."""

import numpy as np

from sc2a2c.envs.interface import Step
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.scenario import ScenarioError, parse_scenario
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.spec import ENEMY, OWN, UNIT
from sc2a2c.replays.file import DRAW, LOSS, TIME_LIMIT, UNFINISHED, UNKNOWN, WIN, Header, Replay

_HEALERS = [int(kind.type_id) for kind in KINDS if kind.heal_rate > 0]


def outcome_of_step(game: int, own: Step, opponents: Step | None = None) -> str:
    if own.won[game]:
        return WIN
    if own.terminated[game]:
        return DRAW if opponents is not None and not opponents.won[game] else LOSS
    return TIME_LIMIT if own.truncated[game] else UNFINISHED


def outcome_of_result(result: int, is_late: bool) -> str:
    """From the protocol's `Result`, and whether the time limit has passed."""
    tie = TIME_LIMIT if is_late else DRAW
    return {api.Victory: WIN, api.Defeat: LOSS, api.Tie: tie, api.Undecided: UNFINISHED}[result]


def outcome_of(replay: Replay) -> str:
    """Before format 5 it was not stored, and is known only where the frames leave no doubt."""
    header, frames = replay.header, replay.frames
    if header.outcome:
        return header.outcome
    first, *_, last = frames.unit_lists()
    has_fog = (frames.visibility != frames.visibility[0]).any()
    if _can_fight(first, OWN) and not _can_fight(last, OWN):
        if _can_fight(last, ENEMY) or not header.is_a_match:
            return LOSS
        return UNKNOWN if has_fog else DRAW
    is_won_by_clearing, has_other_aims = _aims(header)
    if has_other_aims:
        return UNKNOWN
    if is_won_by_clearing and not _can_fight(last, ENEMY):
        return UNKNOWN if has_fog or not _can_fight(first, ENEMY) else WIN
    # The clock is that before each step, and the game's own timer may be a step off.
    clock = replay.clock
    return TIME_LIMIT if len(clock) > 1 and clock[-1] + 2 * clock[1] >= 1 else UNKNOWN


def _can_fight(units: np.ndarray, side: int) -> bool:
    """`units[n, COLUMNS]` are a frame's."""
    fights = ~np.isin(units[:, UNIT.unit_type], _HEALERS)
    return bool((fights & (units[:, UNIT.alliance] == side)).any())


def _aims(header: Header) -> tuple[bool, bool]:
    """Whether beating the enemy's army wins the map, and whether anything else decides it."""
    if not header.scenario:  # a mini-game, or one of SMACv2's draws
        return bool(header.line_up), False
    try:
        scenario = parse_scenario(header.scenario, header.map, is_stored=True)
    except ScenarioError:
        return False, True
    is_decided = scenario.can_be_won or header.is_a_match
    return is_decided, is_decided and not scenario.is_plain
