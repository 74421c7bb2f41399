"""One game, with the interface of smac's `StarCraft2Env`, which is also smacv2's inner one."""

import datetime
import itertools
import os
from collections.abc import Mapping, MutableSequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from sc2a2c.envs.arena.sources import DrawnSource
from sc2a2c.envs.sim.units.kinds import KINDS
from sc2a2c.envs.smac.draws import from_episode_config
from sc2a2c.envs.smac.spec import RESOLUTION
from sc2a2c.envs.team import FIRST_TARGET
from sc2a2c.replays.episode_log import EpisodeLog, header_of
from sc2a2c.replays.file import SUFFIX
from sc2a2c.smac.description import Description
from sc2a2c.smac.opening import MapName, open_battles
from sc2a2c.smac.viewer import Viewer
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_output

if TYPE_CHECKING:
    from sc2a2c.envs.smac.observations import Seen


class StarCraft2Env(Description):
    """`map_name` may also be one of SMACv2's, such as `protoss_5_vs_5`, or a scenario's file."""

    def __init__(
        self,
        map_name: MapName = "8m",
        *,
        seed: int | None = None,
        replay_dir: MapName = "",
        replay_prefix: str = "",
        **keywords: Any,
    ) -> None:
        self._battles = open_battles(map_name, 1, seed, keywords)
        super().__init__(self._battles)
        self.map_name, self._seed = os.fspath(map_name), seed
        self.replay_dir, self.replay_prefix = replay_dir, replay_prefix
        self.battles_won = self.battles_game = self.timeouts = self.force_restarts = 0
        self._result, self._members = self._battles.results[0], self._battles.members[0]
        self._orders = self._members["order"][: self.n_agents]
        self._limit = self._battles.records.rules["episode_limit"]
        self._logs: list[EpisodeLog] = []  # of the last episode and of this one
        self._in_every_header: dict[str, Any] = {
            "agent": "SMAC program",
            "control": "units",
            "resolution": RESOLUTION,
            "step_loops": int(self._battles.options.step_mul),
            "move_amount": float(self._battles.options.move_amount),
        }
        self._viewer = Viewer(self._battles)

    def reset(
        self, episode_config: Mapping[str, Any] | None = None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """smacv2's `episode_config` takes the place of the draw."""
        battles, source = self._battles, self._battles.source
        if isinstance(source, DrawnSource):
            source.given = (
                from_episode_config(episode_config, source.draw) if episode_config else ()
            )
        self._limit[0] = self.episode_limit  # which some trainers change
        battles.start(battles.everyone)
        battles.observe()
        header = header_of(source, battles.worlds, 0, **self._in_every_header)
        self._logs = [*[log for log in self._logs if log.steps][-1:], EpisodeLog(header, [])]
        return self.get_obs(), self.get_state()

    def step(self, actions: Any, *, forgiving: bool = False) -> tuple[float, bool, dict[str, Any]]:
        """Under `heuristic_ai`, the heuristic's actions are written into `actions`."""
        battles, result = self._battles, self._result
        if not self._logs or result["terminated"]:
            raise RuntimeError("call reset before the first step, and after an episode has ended")
        if len(actions) != self.n_agents:
            raise ValueError(
                f"step needs {self.n_agents} actions, one for each agent, not {len(actions)}"
            )
        # Trainers pass tensors, which may be on any device.
        chosen = actions.tolist() if hasattr(actions, "tolist") else actions
        is_over = bool(battles.play(np.array(chosen).reshape(1, -1), forgiving=forgiving))
        battles.observe()
        self._logs[-1].steps.append([self._orders.copy()])
        if battles.options.heuristic_ai:
            self._report_orders(actions)
        *_, reward, _, _, timed_out, won, dead_allies, dead_enemies = result.item()
        info = {"battle_won": won, "dead_allies": dead_allies, "dead_enemies": dead_enemies}
        if timed_out and battles.options.continuing_episode:
            info["episode_limit"] = True
        if is_over:
            self.battles_game += 1
            self.battles_won += won
            self.timeouts += timed_out
        return reward, is_over, info

    def get_obs(self) -> list[np.ndarray]:
        return list(self._seen.observations[0].copy())

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        return self._seen.observations[0, agent_id].copy()

    def get_state(self) -> np.ndarray:
        return self._seen.state[0].copy()

    def get_avail_actions(self) -> list[list[int]]:
        return self._seen.available[0].view(np.uint8).tolist()

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        return self._seen.available[0, agent_id].view(np.uint8).tolist()

    def get_state_dict(self) -> dict[str, Any]:
        options, state = self._battles.options, self.get_state()
        if options.obs_instead_of_state:
            raise ValueError("with obs_instead_of_state there is no state to split")
        shapes = {
            "allies": (self.n_agents, self.get_ally_num_attributes()),
            "enemies": (self.n_enemies, self.get_enemy_num_attributes()),
        } | ({"last_action": (self.n_agents, self.n_actions)} if options.state_last_action else {})
        parts = np.split(state, np.cumsum([rows * columns for rows, columns in shapes.values()]))
        found = {
            name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=False)
        }
        return found | ({"timestep": state[-1]} if options.state_timestep_number else {})

    def get_visibility_matrix(self) -> np.ndarray:
        """`[agents, agents + enemies]` bool. As in smac, two allies go by the first one's sight."""
        units, agents = self._members, self.n_agents
        places = units["x"] + 1j * units["y"]
        sees = abs(places[:agents, None] - places) < units["sight"][:agents, None]
        sees = np.triu(sees & units["alive"][:agents, None] & units["alive"], 1)
        sees[:, :agents] |= sees[:, :agents].T
        return sees

    def get_capabilities(self) -> np.ndarray:
        columns = self._members["type_column"][: self.n_agents, None]
        return (columns == np.arange(self.unit_type_bits)).astype(np.float32).ravel()

    def get_unit_types(self) -> list[int]:
        """The stock types' ids, where smac gives its allies those of their copies."""
        return [int(KINDS[kind].type_id) for kind in self._members["kind"]]

    def get_unit_by_id(self, a_id: int) -> SimpleNamespace:
        """The fields of the game's `Unit` that smac reads. A dead unit has no health."""
        member = self._members[a_id]
        unit = self._battles.worlds["units"][0, member["slot"]]
        return SimpleNamespace(
            tag=int(member["serial"]),
            unit_type=int(KINDS[member["kind"]].type_id),
            pos=SimpleNamespace(x=float(member["x"]), y=float(member["y"])),
            health=float(member["life"] * member["alive"]),
            health_max=float(member["max_life"]),
            shield=float(member["shield"]),
            shield_max=float(member["max_shield"]),
            energy=float(unit["energy"]),
            weapon_cooldown=max(0.0, float(unit["cooldown"])),
        )

    @property
    def agents(self) -> dict[int, SimpleNamespace]:
        return {agent: self.get_unit_by_id(agent) for agent in range(self.n_agents)}

    @property
    def enemies(self) -> dict[int, SimpleNamespace]:
        return {
            enemy: self.get_unit_by_id(self.n_agents + enemy) for enemy in range(self.n_enemies)
        }

    @property
    def death_tracker_ally(self) -> np.ndarray:
        return 1.0 - self._members["alive"][: self.n_agents]

    @property
    def death_tracker_enemy(self) -> np.ndarray:
        return 1.0 - self._members["alive"][self.n_agents :]

    @property
    def max_reward(self) -> float:
        return float(self._result["best_return"])

    def unit_sight_range(self, agent_id: int) -> float:
        return float(self._members["sight"][agent_id])

    def unit_shoot_range(self, agent_id: int) -> float:
        return float(self._members["reach"][agent_id])

    def get_stats(self) -> dict[str, float]:
        return {
            "battles_won": self.battles_won,
            "battles_game": self.battles_game,
            "battles_draw": self.timeouts,
            "win_rate": self.battles_won / max(self.battles_game, 1),
            "timeouts": self.timeouts,
            "restarts": self.force_restarts,
        }

    def seed(self, seed: int | None = None) -> int | None:
        """A new seed holds from the next reset."""
        if seed is not None:
            self._battles.seed(seed)
            self._seed = seed
        return self._seed

    def render(self, mode: str = "human") -> np.ndarray | None:
        self._require_reset()
        return self._viewer.render(mode)

    def save_replay(self) -> Path:
        """Of the latest episode in which a step was taken, for `run.py replay`."""
        if not (played := [log for log in self._logs if log.steps]):
            raise RuntimeError("take a step before saving a replay")
        folder = Path("replays", Path(self.replay_dir).expanduser())
        name = (
            f"{self.replay_prefix or self.fight.name}_{datetime.datetime.now():%Y-%m-%d-%H-%M-%S}"
        )
        paths = (folder / f"{name}{f'-{n}' * (n > 1)}{SUFFIX}" for n in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        write_output(path, played[-1].replay().to_bytes())
        notify(f"Saved the replay {path}")
        return path

    def full_restart(self) -> None:
        self.force_restarts += 1

    def close(self) -> None:
        self._viewer.close()

    @property
    def _seen(self) -> "Seen":
        self._require_reset()
        return self._battles.seen

    def _require_reset(self) -> None:
        if not self._logs:
            raise RuntimeError("call reset first")

    def _report_orders(self, actions: MutableSequence[int]) -> None:
        for agent, order in enumerate(self._orders.tolist()):
            actions[agent] = order + (self.n_actions_no_attack - FIRST_TARGET) * (
                order >= FIRST_TARGET
            )
