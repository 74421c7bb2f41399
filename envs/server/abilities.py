"""The game's ability ids, and the simulator's commands that they stand for."""

from sc2a2c.envs.sc2.protocol import actions
from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.units import kinds
from sc2a2c.envs.sim.units.traits import NO_KIND
from sc2a2c.envs.tables import FUNCTION_IDS

# The game offers and reports a specific ability where pysc2's function names the general one.
_SPECIFIC = {
    "Attack_screen": 23, "Move_screen": 16, "Patrol_screen": 17, "Stop_quick": 4,
    "HoldPosition_quick": 18, "Harvest_Gather_screen": 295, "Harvest_Return_quick": 296,
    "Halt_quick": 348, "Rally_Workers_screen": 203, "Rally_Units_screen": 195,
    "Cancel_Last_quick": 306, "Cancel_quick": 314, "Lift_quick": 417, "Land_screen": 419,
    "Effect_Stim_quick": 380, "Effect_Blink_screen": 1442, "Load_screen": 407,
    "UnloadAll_quick": 408,
}  # fmt: skip
# By kind: the abilities of which it has a form of its own.
_OWN_FORMS = {
    kinds.MARAUDER: {380: 253}, kinds.BARRACKS: {417: 452}, kinds.FACTORY: {417: 485},
    kinds.FLYING_BARRACKS: {419: 554}, kinds.FLYING_FACTORY: {419: 520},
}  # fmt: skip
# By pysc2 function id, for each command that is modelled.
ABILITY_OF = {
    FUNCTION_IDS[name]: _SPECIFIC.get(name, actions.FUNCTIONS[name].ability_id)
    for name in cards.MODELLED_FUNCTIONS
    if name.endswith(("_screen", "_quick"))
}
GENERAL_OF = {f.ability_id: f.general_id or f.ability_id for f in actions.FUNCTIONS if f.ability_id}
# By ability id, specific or general: the pysc2 function that gives it.
FUNCTION_OF = {
    ability: function
    for function, offered in ABILITY_OF.items()
    for ability, general in GENERAL_OF.items()
    if general == GENERAL_OF[offered]
}
NEEDS_TARGET = {f: actions.FUNCTIONS[f].name.endswith("_screen") for f in ABILITY_OF}
KIND_MADE_BY = {FUNCTION_IDS[name]: kind for kind, name in cards.FUNCTION_THAT_MAKES.items()}
ABILITY_THAT_MAKES = {kind: ABILITY_OF[function] for function, kind in KIND_MADE_BY.items()}
_OFFERS = [
    (int(cards.COMMAND_OF[f]), ability, NEEDS_TARGET[f]) for f, ability in ABILITY_OF.items()
]


def available_abilities(card: int, kind: int = NO_KIND) -> list[dict[str, int]]:
    """The `AvailableAbility` messages of a set of commands."""
    return [
        {
            "ability_id": _OWN_FORMS.get(kind, {}).get(ability, ability),
            "requires_point": needs_target,
        }
        for command, ability, needs_target in _OFFERS
        if card & command
    ]
