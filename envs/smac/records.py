"""What SMAC keeps beside a game, as records for compiled code."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from sc2a2c.envs.sim.records import Flag, Precise, Real, Small, Whole, dtype_of
from sc2a2c.envs.sim.units.kinds import KIND_COUNT
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.options import Options
from sc2a2c.envs.team import ABILITY_NAMES, FIRST_TARGET

_Columns = Annotated[np.ndarray, (np.int16, KIND_COUNT)]
_Ranges = Annotated[np.ndarray, (np.float64, KIND_COUNT)]  # by kind


class Member:
    """A unit as it last stood. A game lists its allies, then its enemies, then its pick-ups."""

    alive: Flag
    heals: Flag
    is_pickup: Flag
    concealed: Flag  # from the allies
    slot: Small
    serial: Whole  # a new wave may take a dead unit's slot
    kind: Small
    type_column: Small
    x: Precise  # in double precision, so that near ties fall as they do in SMAC
    y: Precise
    life: Real
    max_life: Real
    shield: Real
    max_shield: Real
    readiness: Real  # its cooldown, or a healer's energy, as a share of the most
    sight: Precise
    reach: Precise  # between centres
    last_action: Small  # as it was given; negative before the first
    order: Small  # what was done, numbered as it is without `conic_fov`
    quarry: Small  # the heuristic's target
    fov_angle: Precise  # the angle of its cone of sight
    spotter: Small  # the ally who first saw this enemy


class Battle:
    steps: Whole
    spawned: Whole  # the serial up to which targets have been given their places
    best_return: Precise  # by which rewards are scaled; 0 until a first episode has set it
    reward: Precise
    score: Precise  # the sum of SMAC's usual rewards, unscaled
    terminated: Flag
    timed_out: Flag
    won: Flag
    dead_allies: Small
    dead_enemies: Small


class Rules:
    allies: Small
    enemies: Small
    targets: Small  # the enemies and the pick-ups
    first_target: Small
    first_ability: Small
    action_count: Small
    episode_limit: Whole
    has_healers: Flag
    can_be_won: Flag
    ally_shields: Flag
    enemy_shields: Flag
    type_bits: Small
    ally_columns: _Columns
    enemy_columns: _Columns
    sights: _Ranges
    reaches: _Ranges
    # The rest are `Options`.
    move_amount: Precise
    obs_all_health: Flag
    obs_own_health: Flag
    obs_last_action: Flag
    obs_pathing_grid: Flag
    obs_terrain_height: Flag
    obs_instead_of_state: Flag
    obs_timestep_number: Flag
    obs_own_pos: Flag
    obs_starcraft: Flag
    observe_ally_types: Flag
    state_last_action: Flag
    state_timestep_number: Flag
    reward_sparse: Flag
    reward_only_positive: Flag
    reward_death_value: Precise
    reward_win: Precise
    reward_defeat: Precise
    reward_negative_scale: Precise
    reward_scale: Flag
    reward_scale_rate: Precise
    floors_reward: Flag
    heuristic_rest: Flag
    conic_fov: Flag
    num_fov_actions: Small
    fully_observable: Flag
    prob_obs_enemy: Precise
    action_mask: Flag


class Records(NamedTuple):
    """Of B games with A allies, E enemies and U units in all."""

    rules: Any  # [1] `Rules`
    battles: Any  # [B] `Battle`
    members: Any  # [B, U] `Member`
    may_observe: np.ndarray  # [B, A, E] bool, under `prob_obs_enemy`


def allocate_records(fight: Fight, options: Options, count: int, episode_limit: int) -> Records:
    rules = np.zeros(1, dtype_of(Rules))
    for name in vars(options).keys() & Rules.__annotations__.keys():
        rules[name] = getattr(options, name)
    for name in ("allies", "enemies", "targets", "has_healers", "type_bits"):
        rules[name] = getattr(fight, name)
    rules["first_target"] = first_target = FIRST_TARGET + options.fov_actions
    rules["first_ability"] = first_target + max(fight.targets, fight.allies * fight.has_healers)
    rules["action_count"] = rules["first_ability"] + len(ABILITY_NAMES) * fight.has_abilities
    for kind in fight.ally_kinds:
        rules["sights"][0, kind], rules["reaches"][0, kind] = fight.ranges_of(kind, options)
    rules["episode_limit"], rules["can_be_won"] = episode_limit, fight.scenario.can_be_won
    rules["ally_shields"], rules["enemy_shields"] = fight.shields
    for name, kinds in (("ally_columns", fight.ally_kinds), ("enemy_columns", fight.enemy_kinds)):
        rules[name][0, list(kinds)] = range(len(kinds))
    return Records(
        rules,
        np.zeros(count, dtype_of(Battle)),
        np.zeros((count, fight.allies + fight.targets), dtype_of(Member)),
        np.zeros((count, fight.allies, fight.enemies), np.bool_),
    )
