"""What maps declare, from which a run's defaults follow, and the functions that they need."""

from collections.abc import Sequence

from sc2a2c.config.game import MAP_NAMES, GameSettings
from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim.interface.cards import ABILITY_FUNCTIONS, FUNCTION_THAT_MAKES
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.units.kinds import KINDS, MARINE, SCV, forms_of
from sc2a2c.envs.sim.units.traits import NO_KIND
from sc2a2c.envs.spec import OWN
from sc2a2c.envs.unit_types import GEYSER, MINERAL_FIELD

_MINE = "select_point", "select_idle_worker", "Harvest_Gather_screen", "Train_SCV_quick"
_OF_THE_MINI_GAMES = {
    "MoveToBeacon": ("select_army", "Move_screen"),
    # Given select_army, an agent settles for walking the marines together, which scores about 103.
    "CollectMineralShards": ("select_point", "Move_screen"),
    "FindAndDefeatZerglings": ("select_army", "Attack_minimap"),
    "DefeatRoaches": ("select_army", "Attack_screen", "Move_screen"),
    "DefeatZerglingsAndBanelings": ("select_point", "select_army", "Attack_screen", "Move_screen"),
    "CollectMineralsAndGas": (
        *_MINE, "Rally_Workers_screen", "Build_SupplyDepot_screen", "Build_Refinery_screen",
        "Build_CommandCenter_screen",
    ),
    "BuildMarines": (
        *_MINE, "Train_Marine_quick", "Build_SupplyDepot_screen", "Build_Barracks_screen",
    ),
}  # fmt: skip


def declared_by(games: Sequence[GameSettings]) -> set[str]:
    """What any of them has, but an economy's long steps would lose another map's fights."""
    traits = {
        "hidden": any(map(_is_hidden, games)),
        "economy": all(map(_is_an_economy, games)),
        "paid_damage": all(game.scenario and game.scenario.score.damage for game in games),
        "endless_fight": all(map(_is_an_endless_fight, games)),
        "generated": any(game.is_generated for game in games),
        "unsimulated": not all(game.is_simulated_map for game in games),
    }
    return {trait for trait, is_declared in traits.items() if is_declared}


def needed_functions(*games: GameSettings) -> tuple[str, ...]:
    """The few that they have a use for, or all where that is not known."""
    names = ["no_op"]
    for game in games:
        if game.is_generated or not (game.scenario or game.map in _OF_THE_MINI_GAMES):
            return ("all",)
        names += _functions(game.scenario) if game.scenario else _OF_THE_MINI_GAMES[game.map]
    return tuple(dict.fromkeys(names))


def _is_hidden(game: GameSettings) -> bool:
    """It has fog, high ground or a free camera, as the game's melee maps have."""
    if scenario := game.scenario:
        return _explores(scenario)
    return game.map not in MAP_NAMES or find_map(game.map).fog


def _is_an_economy(game: GameSettings) -> bool:
    """It has workers, and nothing to fight or to pick up."""
    if scenario := game.scenario:
        return bool(_economy_functions(scenario)) and not _needs_to_move(scenario)
    return game.map in MAP_NAMES and find_map(game.map).economy


def _is_an_endless_fight(game: GameSettings) -> bool:
    """Kills score, and nothing wins."""
    return bool(game.kill_points) and not find_map(game.game_map).can_be_won


def _explores(scenario: Scenario) -> bool:
    return scenario.free_camera or scenario.fog or scenario.has_high_ground


def _needs_to_move(scenario: Scenario) -> bool:
    return scenario.has_enemies or scenario.has_pickups


def _functions(scenario: Scenario) -> tuple[str, ...]:
    """Those that the scenario has a use for. Each one more slows learning down."""
    own, economy = scenario.own_kinds, _economy_functions(scenario)
    own_count = sum(group.number for group in scenario.groups if group.side == OWN)
    moves, fights = _needs_to_move(scenario) or not economy, scenario.has_enemies
    has_army = any(kind.army for kind in own) or "Train_Marine_quick" in economy
    is_mixed = len({int(kind.type_id) for kind in own}) > 1
    roams = moves and _explores(scenario)
    wanted = {
        "select_army": moves and has_army,
        "select_point": bool(economy) or is_mixed or (scenario.has_pickups and own_count > 1),
        "Move_screen": moves,
        "Attack_screen": fights,
        "Effect_Heal_screen": any(kind.heal_rate > 0 for kind in own),
        "move_camera": scenario.free_camera,
        "Attack_minimap": roams and fights,
        "Move_minimap": roams and not fights,
    }
    kinds = {form for g in scenario.groups if g.side == OWN for form in forms_of(g.kind)}
    wanted |= {
        ABILITY_FUNCTIONS[KINDS[k].ability]: True
        for k in sorted(kinds)
        if scenario.has_ability(OWN, k)
    }
    wanted["Load_screen"] = any(kind.cargo_room for kind in own)
    return (*(name for name, is_wanted in wanted.items() if is_wanted), *economy)


def _economy_functions(scenario: Scenario) -> list[str]:
    own, types = scenario.own_kinds, {int(group.data.type_id) for group in scenario.groups}
    kinds = {group.kind for group in scenario.groups if group.side == OWN}
    products = [data for data in KINDS if data.maker in kinds and not data.building]
    has_workers = any(kind.worker for kind in own + products)
    mines = has_workers and MINERAL_FIELD in types
    spends = mines or scenario.minerals > 0
    builds = has_workers and spends
    wants_marines = scenario.has_enemies or scenario.score.trained.by_kind[MARINE] != 0
    builds_barracks = builds and wants_marines
    wanted = {
        "select_idle_worker": builds,
        "Harvest_Gather_screen": mines,
        "Train_SCV_quick": spends and any(kind.worker for kind in products),
        "Train_Marine_quick": builds_barracks or (spends and any(kind.army for kind in products)),
        "Build_SupplyDepot_screen": builds,
        "Build_Barracks_screen": builds_barracks,
        "Build_Refinery_screen": builds and GEYSER in types and scenario.score.collected > 0,
    }
    for kind, points in scenario.score.trained.named:
        while points > 0 and kind not in (NO_KIND, MARINE, SCV, *kinds):
            wanted[FUNCTION_THAT_MAKES[kind]] = True
            wanted["Build_Refinery_screen"] |= builds and bool(KINDS[kind].gas_cost)
            kind = int(KINDS[kind].requires if KINDS[kind].building else KINDS[kind].maker)
    return [name for name, is_wanted in wanted.items() if is_wanted]
