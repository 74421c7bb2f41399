"""How an episode ended for its first player."""

import numpy as np

from sc2a2c.envs.interface import Step
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.scenario import SHIPPED, ScenarioError, parse_scenario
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
    # The clock is that before each step, and the game's own timer may be a step off.
    is_late = len(replay.clock) > 1 and replay.clock[-1] + 2 * replay.clock[1] >= 1
    lists, has_fog = frames.unit_lists(), (frames.visibility != frames.visibility[0]).any()
    first, last = _sides_in(lists[0], True), _sides_in(lists[-1], is_late)
    if OWN in first - last:
        if ENEMY in last or not header.is_a_match:
            return LOSS
        return UNKNOWN if has_fog else DRAW
    is_won_by_clearing, has_other_aims = _aims(header)
    if has_other_aims:
        return UNKNOWN
    if is_won_by_clearing and ENEMY not in last:
        return WIN if ENEMY in first and not has_fog else UNKNOWN
    return TIME_LIMIT if is_late else UNKNOWN


def _sides_in(units: np.ndarray, with_healers: bool) -> set[int]:
    """`units[n, COLUMNS]` are a frame's. Healers alone have lost, unless the game went on."""
    counts = ~np.isin(units[:, UNIT.unit_type], _HEALERS) | with_healers
    return set(units[counts, UNIT.alliance].astype(int).tolist())


def _aims(header: Header) -> tuple[bool, bool]:
    """Whether beating the enemy's army wins the map, and whether anything else decides it."""
    if not header.scenario:  # a mini-game, one of SMACv2's draws, or SMAC's map on the stand-in
        return bool(header.line_up) or header.map in SHIPPED, False
    try:
        scenario = parse_scenario(header.scenario, header.map, is_stored=True)
    except ScenarioError:
        return False, True
    is_decided = scenario.can_be_won or header.is_a_match
    return is_decided, is_decided and not scenario.is_plain
