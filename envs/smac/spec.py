"""The spec of an agent that controls a fight's units."""

from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.sim.units.statistics import splash_of
from sc2a2c.envs.sim.units.traits import PICKUP, SECOND
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.team import ABILITY_NAMES, ACTION_NAMES, FIRST_TARGET, Side, TeamSpec, UnitType

RESOLUTION = 64  # of a replay's minimap: no unit sees a pixel


def team_spec(fight: Fight, step_loops: int = 8) -> EnvSpec:
    options, (ally_shields, enemy_shields) = fight.usual_options, fight.shields
    ours, theirs = (
        tuple(_unit_type(kind, fight.ranges_of(kind, options)[0]) for kind in kinds)
        for kinds in (fight.ally_kinds, fight.enemy_kinds)
    )
    team = TeamSpec(
        allies=Side(fight.allies, ours, ally_shields),
        enemies=Side(fight.targets, theirs, enemy_shields),
        type_bits=fight.type_bits,
        has_position=options.obs_own_pos,
        episode_limit=fight.episode_limit(step_loops),
        has_abilities=fight.has_abilities,
    )
    actions = range(team.action_count)
    names = [ACTION_NAMES[min(action, FIRST_TARGET)] for action in range(team.first_ability)]
    return EnvSpec(
        resolution=RESOLUTION,
        step_loops=step_loops,
        screen_layers=(),
        minimap_layers=(),
        unit_features=(),
        unit_types=(),
        function_ids=tuple(actions),
        function_names=(*names, *ABILITY_NAMES * team.has_abilities),
        argument_names=(),
        argument_sizes=(),
        uses=((),) * len(actions),
        team=team,
    )


def _unit_type(kind: int, sight: float) -> UnitType:
    data = KINDS[kind]
    return UnitType(
        type_id=int(data.type_id),
        life=float(data.health),
        shield=float(data.shield),
        armour=float(data.armour),
        radius=float(data.radius),
        speed=float(data.speed * SECOND),
        sight=sight,
        weapon_range=float(data.weapon_range),
        period=float(data.period / SECOND),
        hits=float(data.hits),
        damage=float(data.damage),
        bonus=float(data.bonus),
        bonus_against=int(data.bonus_against),
        attributes=int(data.attributes),
        splash=splash_of(data),
        heals=bool(data.heal_rate > 0),
        is_pickup=bool(data.layer == PICKUP),
    )
