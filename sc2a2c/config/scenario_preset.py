"""The default settings of a scenario, which follow from what it declares and not from its name."""

from typing import Any

from sc2a2c.envs.scenario import Scenario
from sc2a2c.envs.sim.interface.cards import ABILITY_FUNCTIONS, FUNCTION_THAT_MAKES
from sc2a2c.envs.sim.units.kinds import KINDS, MARINE, SCV, forms_of
from sc2a2c.envs.sim.units.traits import NO_KIND
from sc2a2c.envs.spec import OWN
from sc2a2c.envs.unit_types import GEYSER, MINERAL_FIELD

_MINIMAP_LAYERS = ("visibility_map", "player_relative", "pathable")
# An economy needs few actions, and its rewards come late: longer steps bring them nearer.
_ECONOMY_STEP_LOOPS = 32
# How much of each counts as one event, to set beside a kill or a pick-up.
_LIFE_OF_A_UNIT, _MINERALS_OF_A_BUILDING, _KILLS_IN_A_WIN = 50, 100, 4


def settings_for(scenario: Scenario, reads_units: bool) -> dict[str, Any]:
    """`reads_units` is false for the convolutional networks, which have their layers already."""
    settings = {"functions": _functions(scenario), "reward_scale": _reward_scale(scenario)}
    if reads_units and explores(scenario):
        settings["minimap_layers"] = _MINIMAP_LAYERS
    if is_an_economy(scenario):
        settings["step_loops"] = _ECONOMY_STEP_LOOPS
    return settings


def explores(scenario: Scenario) -> bool:
    return scenario.free_camera or scenario.fog or scenario.has_high_ground


def is_an_economy(scenario: Scenario) -> bool:
    return bool(_economy_functions(scenario)) and not _needs_to_move(scenario)


def _needs_to_move(scenario: Scenario) -> bool:
    return scenario.has_enemies or scenario.has_pickups


def _functions(scenario: Scenario) -> tuple[str, ...]:
    """Those that the scenario has a use for. Each one more slows learning down."""
    own, economy = scenario.own_kinds, _economy_functions(scenario)
    own_count = sum(group.number for group in scenario.groups if group.side == OWN)
    moves, fights = _needs_to_move(scenario) or not economy, scenario.has_enemies
    has_army = any(kind.army for kind in own) or "Train_Marine_quick" in economy
    is_mixed = len({int(kind.type_id) for kind in own}) > 1
    roams = moves and explores(scenario)
    wanted = {
        "no_op": True,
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


def _reward_scale(scenario: Scenario) -> float:
    """Brings the largest of the usual rewards to 1, whatever unit the scores are in."""
    score, sizes = scenario.score, [*scenario.score.trained.by_kind]
    if scenario.has_enemies:
        sizes += [*score.kill.by_kind, *score.loss.by_kind, score.damage * _LIFE_OF_A_UNIT]
    if scenario.has_pickups:
        sizes.append(score.pickup)
    if "Harvest_Gather_screen" in _economy_functions(scenario):
        sizes.append(score.collected * _MINERALS_OF_A_BUILDING)
    sizes.append(score.second)
    if scenario.can_be_won:
        sizes.append(score.win / _KILLS_IN_A_WIN)
    largest = max(map(abs, sizes), default=0.0)
    return float(f"{1 / max(largest, 1e-3):.2g}") if largest else 1.0
