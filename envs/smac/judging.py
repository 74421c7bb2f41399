"""SMAC's reward, and its verdict after each step."""

from sc2a2c.envs.sim.jit import rule
from sc2a2c.envs.sim.state import World
from sc2a2c.envs.sim.units.kinds import SHARD
from sc2a2c.envs.smac.jit import kernel
from sc2a2c.envs.smac.members import number_newcomers, update_members
from sc2a2c.envs.smac.records import Battle, Member, Records, Rules


@kernel
def judge(worlds: list[World], records: Records) -> int:
    """Returns how many games are over. One that was over already keeps its result."""
    rules, ended = records.rules[0], 0
    for game in range(len(worlds)):
        records.battles[game].reward = 0.0
        if not records.battles[game].terminated:
            _judge_step(worlds[game], records.battles[game], records.members[game], rules)
        ended += records.battles[game].terminated
    return ended


@rule
def _judge_step(world: World, battle: Battle, members: list[Member], rules: Rules) -> None:
    allies, enemies = members[: rules.allies], members[rules.allies : rules.allies + rules.enemies]
    ours, theirs = _strength(allies, rules), _strength(enemies, rules)
    update_members(world, members, rules)
    taken, dealt = ours - _strength(allies, rules), theirs - _strength(enemies, rules)
    if not world.endless:
        number_newcomers(world, battle, rules, members)

    battle.steps += 1
    battle.dead_allies, our_fighters = _count(allies)
    battle.dead_enemies, their_fighters = _count(enemies)
    # A side with only healers has lost. Without healers, losing both armies at once is a draw.
    is_cleared = rules.can_be_won and their_fighters + world.living[SHARD] == 0
    is_beaten = our_fighters == 0
    if not world.endless:  # the map has rules of its own
        is_cleared, is_beaten = world.won, world.defeated
    battle.won = is_cleared and not is_beaten
    is_lost = is_beaten and (rules.has_healers or not is_cleared)
    battle.timed_out = not (is_cleared or is_beaten) and battle.steps >= rules.episode_limit
    battle.terminated = is_cleared or is_beaten or battle.timed_out

    battle.score += _positive(dealt, rules) + rules.reward_win * battle.won
    battle.reward = _reward(dealt, taken, battle.won, is_lost, rules)
    if rules.reward_scale:
        battle.reward *= rules.reward_scale_rate / battle.best_return


@rule
def _strength(side: list[Member], rules: Rules) -> float:
    total = 0.0
    for unit in side:
        total += unit.alive * (rules.reward_death_value + unit.life + unit.shield)
    return total


@rule
def _count(side: list[Member]) -> tuple[int, int]:
    """The dead, and the living who are not healers."""
    dead = fighters = 0
    for unit in side:
        dead += not unit.alive
        fighters += unit.alive and not unit.heals
    return dead, fighters


@rule
def _reward(dealt: float, taken: float, won: bool, lost: bool, rules: Rules) -> float:
    if rules.reward_sparse:
        return 1.0 * won - lost
    points = dealt - rules.reward_negative_scale * taken
    if rules.reward_only_positive:
        points = _positive(dealt, rules)
    return points + rules.reward_win * won + rules.reward_defeat * lost


@rule
def _positive(dealt: float, rules: Rules) -> float:
    """smac pays even for a step in which the enemy regains more than it loses."""
    return max(dealt, 0.0) if rules.floors_reward else abs(dealt)
