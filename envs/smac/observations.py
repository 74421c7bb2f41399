"""SMAC's observations, state and available actions, number for number. names.py names them."""

from typing import NamedTuple

import numpy as np

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.observation.layers import height_byte
from sc2a2c.envs.sim.state import WALL, World
from sc2a2c.envs.smac.actions import is_available, is_on_the_map, target_of
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.records import Member, Records, Rules
from sc2a2c.envs.smac.sight import apart, reaches, sees, spot_enemies
from sc2a2c.envs.team import FIRST_MOVE, FIRST_TARGET

# In moves: where `obs_pathing_grid` looks. `obs_terrain_height` also looks at the last.
SURROUNDINGS = ((0, 2), (0, -2), (2, 0), (-2, 0), (1, 1), (-1, -1), (1, -1), (-1, 1), (0, 0))


class Seen(NamedTuple):
    observations: np.ndarray  # [B, A, observation size] float32
    state: np.ndarray  # [B, state size] float32
    available: np.ndarray  # [B, A, actions] bool


@kernel
def observe(worlds: list[World], records: Records, chosen: np.ndarray, out: Seen) -> None:
    rules = records.rules[0]
    for game in range(len(worlds)):
        if not chosen[game]:
            continue
        world, members, may_observe = worlds[game], records.members[game], records.may_observe[game]
        time = records.battles[game].steps / rules.episode_limit
        if rules.prob_obs_enemy < 1:
            spot_enemies(world, members, rules, may_observe)
        for agent in range(rules.allies):
            unit, available, row = (
                members[agent],
                out.available[game, agent],
                out.observations[game, agent],
            )
            for action in range(len(available)):
                available[action] = is_available(world, unit, members, rules, action)
            row.fill(0)
            if unit.alive and rules.obs_starcraft:
                at = _write_moves(world, unit, rules, available, row)
                at = _write_enemies(unit, members, rules, available, may_observe[agent], row, at)
                _write_own(world, unit, rules, row, _write_allies(agent, members, rules, row, at))
            if rules.obs_timestep_number:
                row[-1] = time
        if rules.obs_instead_of_state:
            _lay_end_to_end(out.observations[game], out.state[game])
        else:
            _write_state(world, members, rules, time, out.state[game])


@rule
def _write_moves(
    world: World, unit: Member, rules: Rules, available: np.ndarray, out: np.ndarray
) -> int:
    """Like the writers below, it returns where the next part goes."""
    at = FIRST_TARGET - FIRST_MOVE
    for index in range(at):
        out[index] = available[FIRST_MOVE + index]
    cells, heights = 8 * rules.obs_pathing_grid, 9 * rules.obs_terrain_height
    for index in range(max(cells, heights)):
        dx, dy = SURROUNDINGS[index]
        x, y = int(int(unit.x) + dx * rules.move_amount), int(int(unit.y) + dy * rules.move_amount)
        is_outside = not is_on_the_map(world, x, y)
        if index < cells:
            out[at + index] = is_outside or world.regions[y, x] != WALL
        if index < heights:
            out[at + cells + index] = 1.0 if is_outside else height_byte(world.levels[y, x]) / 255
    return at + cells + heights


@rule
def _write_enemies(
    unit: Member,
    members: list[Member],
    rules: Rules,
    available: np.ndarray,
    may_observe: np.ndarray,
    out: np.ndarray,
    at: int,
) -> int:
    """A healer's flags are those of its own targets, the allies."""
    vitals = rules.obs_all_health * (1 + rules.enemy_shields)
    for index in range(rules.targets):
        other = members[rules.allies + index]
        is_hidden = rules.prob_obs_enemy < 1 and not (may_observe[index] or rules.fully_observable)
        if not is_hidden and _write_place(unit, other, rules, out, at):
            flag = available[rules.first_target + index]
            if flag and not rules.action_mask:
                flag = reaches(unit, target_of(unit, index, members, rules), rules)
            out[at] = flag
            _write_vitals(other, vitals, out, at + 4)
            _write_type(other, rules, out, at + 4 + vitals)
        at += 4 + vitals + rules.type_bits
    return at


@rule
def _write_allies(agent: int, members: list[Member], rules: Rules, out: np.ndarray, at: int) -> int:
    vitals = rules.obs_all_health * (1 + rules.ally_shields)
    for index in range(rules.allies):
        if index == agent:
            continue
        other, actions_at = members[index], at + 4 + vitals + rules.type_bits
        if _write_place(members[agent], other, rules, out, at):
            out[at] = 1
            _write_vitals(other, vitals, out, at + 4)
            if rules.observe_ally_types:
                _write_type(other, rules, out, at + 4 + vitals)
            if rules.obs_last_action and other.last_action >= 0:
                out[actions_at + other.last_action] = 1
        at = actions_at + rules.obs_last_action * rules.action_count
    return at


@rule
def _write_own(world: World, unit: Member, rules: Rules, out: np.ndarray, at: int) -> None:
    at = _write_vitals(unit, rules.obs_own_health * (1 + rules.ally_shields), out, at)
    if rules.obs_own_pos:
        out[at], out[at + 1] = unit.x / world.map_size, unit.y / world.map_size
    _write_type(unit, rules, out, _write_fov(unit, rules, out, at + 2 * rules.obs_own_pos))


@rule
def _write_state(
    world: World, members: list[Member], rules: Rules, time: float, out: np.ndarray
) -> None:
    out.fill(0)
    area, middle, at = world.playable, world.map_size / 2, 0
    for index, unit in enumerate(members):
        is_ally = index < rules.allies
        has_shield = rules.ally_shields if is_ally else rules.enemy_shields
        place_at = at + 1 + is_ally
        type_at = place_at + 2 + has_shield + 2 * (is_ally and rules.conic_fov)
        if unit.alive:
            out[at], out[at + 1] = unit.life / unit.max_life, unit.readiness
            out[place_at] = (unit.x - middle) / (area.right - area.left)
            out[place_at + 1] = (unit.y - middle) / (area.top - area.bottom)
            if unit.shield > 0:
                out[place_at + 2] = unit.shield / unit.max_shield
            if is_ally:
                _write_fov(unit, rules, out, type_at - 2)
            _write_type(unit, rules, out, type_at)
        at = type_at + rules.type_bits
    for agent in range(rules.allies * rules.state_last_action):
        if members[agent].last_action >= 0:
            out[at + agent * rules.action_count + members[agent].last_action] = 1
    if rules.state_timestep_number:
        out[-1] = time


@rule
def _write_place(unit: Member, other: Member, rules: Rules, out: np.ndarray, at: int) -> bool:
    """False, with nothing written, if it is not to be seen."""
    if not other.alive or (other.concealed and not rules.fully_observable):
        return False
    distance = apart(unit, other)
    if not (rules.fully_observable or sees(unit, other, distance, rules)):
        return False
    scale = 1 / unit.sight
    out[at + 1] = distance * scale
    out[at + 2], out[at + 3] = (other.x - unit.x) * scale, (other.y - unit.y) * scale
    return True


@rule
def _write_vitals(unit: Member, count: int, out: np.ndarray, at: int) -> int:
    """The first `count` of its life and its shield."""
    if count > 0:
        out[at] = unit.life / unit.max_life
    if count > 1 and unit.shield > 0:
        out[at + 1] = unit.shield / unit.max_shield
    return at + count


@rule
def _write_fov(unit: Member, rules: Rules, out: np.ndarray, at: int) -> int:
    if rules.conic_fov:
        out[at], out[at + 1] = np.cos(unit.fov_angle), np.sin(unit.fov_angle)
    return at + 2 * rules.conic_fov


@rule
def _write_type(unit: Member, rules: Rules, out: np.ndarray, at: int) -> None:
    if rules.type_bits > 0:
        out[at + unit.type_column] = 1


@rule
def _lay_end_to_end(rows: np.ndarray, out: np.ndarray) -> None:
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            out[row * rows.shape[1] + column] = rows[row, column]
