"""A name for each number of an observation and of a state, as smacv2 spells them."""

from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.options import Options
from sc2a2c.envs.team import ACTION_NAMES, FIRST_MOVE, FIRST_TARGET

_PLACE = ["relative_x", "relative_y"]


class Names:
    def __init__(self, fight: Fight, options: Options, action_count: int) -> None:
        self._fight, self._options, self._actions = fight, options, range(action_count)
        self.moves = [f"move_action_{name}" for name in ACTION_NAMES[FIRST_MOVE:FIRST_TARGET]]
        self.moves += [f"pathing_grid_{n}" for n in range(8 * options.obs_pathing_grid)]
        self.moves += [f"terrain_height_{n}" for n in range(9 * options.obs_terrain_height)]
        self.enemy_rows = [self._enemy_row(number) for number in range(fight.targets)]
        self.ally_rows = [self._ally_row(number) for number in range(fight.allies)]
        self.own = self._own()

    @property
    def observation(self) -> list[str]:
        """As the first agent has it."""
        parts = self.moves, *self.enemy_rows, *self.ally_rows[1:], self.own
        seen = [name for part in parts for name in part] * self._options.obs_starcraft
        return seen + ["timestep"] * self._options.obs_timestep_number

    @property
    def state(self) -> list[str]:
        fight, options = self._fight, self._options
        allies, (ally_shields, enemy_shields) = range(fight.allies), fight.shields
        if options.obs_instead_of_state:
            return [f"agent_{number}_{name}" for number in allies for name in self.observation]
        ours = ["health", "cooldown", *_PLACE] + ["shield"] * ally_shields
        ours += ["fov_x", "fov_y"] * options.conic_fov
        theirs = ["health", *_PLACE] + ["shield"] * enemy_shields
        rows = [self._row("ally", number, ours) for number in allies]
        rows += [self._row("enemy", number, theirs) for number in range(fight.targets)]
        rows += [self._last_action(number) for number in allies] * options.state_last_action
        return [name for row in rows for name in row] + ["timestep"] * options.state_timestep_number

    def _enemy_row(self, number: int) -> list[str]:
        vitals = _vitals(self._options.obs_all_health, self._fight.shields[1])
        return self._row("enemy", number, ["shootable", "distance", *_PLACE, *vitals])

    def _ally_row(self, number: int) -> list[str]:
        vitals = _vitals(self._options.obs_all_health, self._fight.shields[0])
        row = self._row("ally", number, ["visible", "distance", *_PLACE, *vitals])
        return row + self._last_action(number) * self._options.obs_last_action

    def _own(self) -> list[str]:
        options = self._options
        names = _vitals(options.obs_own_health, self._fight.shields[0])
        names += ["pos_x", "pos_y"] * options.obs_own_pos + ["fov_x", "fov_y"] * options.conic_fov
        names += [f"unit_type_bit_{bit}" for bit in range(self._fight.type_bits)]
        return [f"own_{name}" for name in names]

    def _row(self, side: str, number: int, names: list[str]) -> list[str]:
        types = [f"{side}_unit_type_{number}_bit_{bit}" for bit in range(self._fight.type_bits)]
        return [f"{side}_{name}_{number}" for name in names] + types

    def _last_action(self, number: int) -> list[str]:
        return [f"ally_last_action_{number}_action_{action}" for action in self._actions]


def _vitals(are_seen: bool, has_shields: bool) -> list[str]:
    return (["health"] + ["shield"] * has_shields) * are_seen
