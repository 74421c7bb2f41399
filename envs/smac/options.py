"""The keywords of smac's and smacv2's environments that decide what is seen, done and paid."""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any, Self

from sc2a2c.envs.names import match_name

# They are about the game's program, which is not launched.
_UNUSED = (
    "difficulty", "game_version", "window_size_x", "window_size_y", "debug", "kill_unit_step_mul",
)  # fmt: skip
LONGEST_MOVE = 64
_LIMITS = {
    "step_mul": (1, 256), "move_amount": (0, LONGEST_MOVE), "num_fov_actions": (1, 360),
    "prob_obs_enemy": (0, 1),
}  # fmt: skip


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    step_mul: int = 8
    move_amount: float = 2
    continuing_episode: bool = False
    obs_all_health: bool = True
    obs_own_health: bool = True
    obs_last_action: bool = False
    obs_pathing_grid: bool = False
    obs_terrain_height: bool = False
    obs_instead_of_state: bool = False
    obs_timestep_number: bool = False
    state_last_action: bool = True
    state_timestep_number: bool = False
    reward_sparse: bool = False
    reward_only_positive: bool = True
    reward_death_value: float = 10
    reward_win: float = 200
    reward_defeat: float = 0
    reward_negative_scale: float = 0.5
    reward_scale: bool = True
    reward_scale_rate: float = 20
    heuristic_ai: bool = False
    heuristic_rest: bool = False
    # Only smacv2 has these.
    obs_own_pos: bool = False
    obs_starcraft: bool = True
    conic_fov: bool = False
    num_fov_actions: int = 12
    use_unit_ranges: bool = False
    min_attack_range: float = 2
    fully_observable: bool = False
    prob_obs_enemy: float = 1.0
    action_mask: bool = True
    observe_ally_types: bool = True  # `observe` in its `team_gen`
    floors_reward: bool = False  # it does, where smac takes the absolute value

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, (low, high) = getattr(self, field.name), _LIMITS.get(field.name, (-1e9, 1e9))
            kind: Any = numbers.Real if field.type is float else numbers.Integral
            if field.type is bool and value not in (False, True):
                raise ValueError(f"{field.name} must be True or False, not {value!r}")
            if field.type is not bool and not (isinstance(value, kind) and low <= value <= high):
                wanted = f"a {'whole ' * (field.type is int)}number from {low:,g} to {high:,g}"
                raise ValueError(f"{field.name} must be {wanted}, not {value!r}")
        if self.obs_all_health:
            object.__setattr__(self, "obs_own_health", True)

    def changed_by(self, keywords: Mapping[str, Any]) -> Self:
        given = {match_name(k, [*vars(self), *_UNUSED], "keyword"): v for k, v in keywords.items()}
        return dataclasses.replace(self, **{k: v for k, v in given.items() if k not in _UNUSED})

    @property
    def fov_actions(self) -> int:
        """The actions that turn a unit's cone of sight."""
        return self.num_fov_actions * self.conic_fov


SMAC = Options()
SMACV2 = Options(floors_reward=True)
SMACV2_BENCHMARK = dataclasses.replace(SMACV2, obs_own_pos=True, use_unit_ranges=True)
