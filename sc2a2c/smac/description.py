"""What smac's environment says of itself without playing: its sizes and the names of its parts."""

from typing import Any

from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.maps import Fight


class Description:
    """Each keyword is an attribute too, as it is in smac."""

    def __init__(self, battles: Battles) -> None:
        self._names, options = battles.names, battles.options
        vars(self).update(vars(options))
        self._step_mul, self._move_amount = options.step_mul, options.move_amount
        self.fight: Fight = battles.fight
        self.n_agents, self.n_enemies = self.fight.allies, self.fight.enemies
        self.n_actions, self.n_actions_move = battles.action_count, 4
        self.n_actions_no_attack = int(battles.records.rules["first_target"][0])
        self.episode_limit, self.unit_type_bits = battles.episode_limit, self.fight.type_bits
        self.shield_bits_ally, self.shield_bits_enemy = map(int, self.fight.shields)
        self.map_x = self.map_y = int(battles.worlds["map_size"][0])
        self.max_distance_x, self.max_distance_y = self.fight.scenario.size
        types = [f"type_{bit}" for bit in range(self.unit_type_bits)]
        ours = ["shield"] * self.shield_bits_ally + ["fov_x", "fov_y"] * options.conic_fov
        self.ally_state_attr_names = ["health", "energy/cooldown", "rel_x", "rel_y", *ours, *types]
        theirs = ["shield"] * self.shield_bits_enemy
        self.enemy_state_attr_names = ["health", "rel_x", "rel_y", *theirs, *types]
        self._sizes = battles.seen.observations.shape[-1], battles.seen.state.shape[-1]

    def get_env_info(self) -> dict[str, Any]:
        return {
            "state_shape": self.get_state_size(),
            "obs_shape": self.get_obs_size(),
            "n_actions": self.n_actions,
            "n_agents": self.n_agents,
            "episode_limit": self.episode_limit,
            "agent_features": self.ally_state_attr_names,
            "enemy_features": self.enemy_state_attr_names,
        } | ({"cap_shape": self.get_cap_size()} if self.fight.draw else {})

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_obs_size(self) -> int:
        return self._sizes[0]

    def get_state_size(self) -> int:
        return self._sizes[1]

    def get_obs_move_feats_size(self) -> int:
        return len(self._names.moves)

    def get_obs_enemy_feats_size(self) -> tuple[int, int]:
        return self.n_enemies, len(self._names.enemy_rows[0])

    def get_obs_ally_feats_size(self) -> tuple[int, int]:
        return self.n_agents - 1, len(self._names.ally_rows[0])

    def get_obs_own_feats_size(self) -> int:
        return len(self._names.own) + ("timestep" in self._names.observation)

    def get_ally_num_attributes(self) -> int:
        return len(self.ally_state_attr_names)

    def get_enemy_num_attributes(self) -> int:
        return len(self.enemy_state_attr_names)

    def get_cap_size(self) -> int:
        return self.unit_type_bits

    def get_obs_feature_names(self) -> list[str]:
        return self._names.observation

    def get_state_feature_names(self) -> list[str]:
        return self._names.state
