"""The agent that `sc2a2c.load` returns. B is environments."""

import warnings
from collections.abc import Mapping
from typing import Any, overload

import numpy as np

from sc2a2c.agents.policy.policy import PolicyAgent
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.translation import translate_action
from sc2a2c.errors import UserError
from sc2a2c.networks.base import Network
from sc2a2c.playing.gym_format import from_dict, to_numbers
from sc2a2c.playing.pysc2_agent import BaseAgent, Pysc2Agent, keep_sources
from sc2a2c.playing.smac_player import SmacPlayer, spec_for
from sc2a2c.playing.translation import handicaps, translate_observation
from sc2a2c.pretrained import pretrained_path
from sc2a2c.storage.trained import Trained, read_trained


class Agent:
    """A trained policy, ready to play."""

    def __init__(self, trained: Trained, seed: int, greedy: bool) -> None:
        self._trained = trained
        self.map: str = trained.checkpoint.config.game.map
        self.spec: EnvSpec = trained.policy.network.spec
        self.network: Network = trained.policy.network
        self._policy, self._seed, self._greedy = trained.policy, seed, greedy
        self._game = trained.checkpoint.config.game
        self._players: dict[int, PolicyAgent] = {}

    @property
    def gym_settings(self) -> dict[str, Any]:
        """Keywords for `gymnasium.make` that give the interface that it was trained with."""
        spec = self.spec
        self._require("functions", "Gymnasium's environments")
        return {
            "res": spec.resolution,
            "step_loops": spec.step_loops,
            "functions": spec.function_names,
            "screen_layers": tuple(layer.name for layer in spec.screen_layers),
            "minimap_layers": tuple(layer.name for layer in spec.minimap_layers),
            "unit_features": spec.unit_features,
            "balance": self._game.balance,
        }

    @overload
    def act(
        self, observation: Observation[np.ndarray], starts: np.ndarray | None = None
    ) -> Action[np.ndarray]: ...

    @overload
    def act(
        self, observation: Mapping[str, np.ndarray], starts: np.ndarray | bool | None = None
    ) -> np.ndarray: ...

    def act(self, observation: Any, starts: Any = None) -> Any:
        """An `Action` for an `Observation`, or a Gymnasium action for a Gymnasium observation.

        `starts[B]` marks an episode's first step. By default that is read from the observation.
        """
        if isinstance(observation, Mapping) and "player" in observation:
            self._require("functions", "Gymnasium's environments")
            return self._act_in_gymnasium(observation, starts)
        if not isinstance(observation, Observation):
            raise UserError(
                "act takes an Observation, or the dict that an sc2a2c Gymnasium environment gives,"
                f" not this {type(observation).__name__}. For pysc2, use agent.as_pysc2(), and"
                " for SMAC agent.as_smac(env)."
            )
        if starts is None:
            starts = observation.last_action.reshape(len(observation.clock), -1)[:, 0] < 0
        starts = np.array(starts, np.bool_, ndmin=1)
        if (count := len(starts)) not in self._players:
            self._players[count] = self._new_player(count)
        return self._players[count].act(observation, starts)

    def as_pysc2(self) -> Pysc2Agent:
        """A pysc2 agent. Its `interface` and `step_mul` configure the `SC2Env`."""
        self._require("functions", "pysc2")
        scenario = None if self._game.is_generated else self._game.scenario
        return Pysc2Agent(self._new_player(1), self.spec, scenario)

    def as_smac(self, env: Any) -> SmacPlayer:
        """A player for an environment of `sc2a2c.smac`, or of unmodified smac or smacv2."""
        self._require("units", "SMAC")
        spec = spec_for(env, self.spec)
        player = PolicyAgent(self._trained.policy_for(spec), 1, self._seed, greedy=self._greedy)
        return SmacPlayer(player, spec, env)

    def _require(self, control: str, interface: str) -> None:
        if self._game.control != control:
            raise UserError(
                f"this agent was trained with --control {self._game.control}, and an agent for"
                f" {interface} needs --control {control}"
            )

    def _new_player(self, count: int) -> PolicyAgent:
        return PolicyAgent(self._policy, count, self._seed, greedy=self._greedy)

    def _act_in_gymnasium(self, given: Mapping[str, np.ndarray], starts: Any) -> np.ndarray:
        theirs: EnvSpec = getattr(given, "spec", self.spec)  # a wrapper may have rebuilt the dict
        is_single = np.ndim(given["player"]) == 1
        arrays = {name: np.asarray(a)[None if is_single else ...] for name, a in given.items()}
        observation = translate_observation(from_dict(arrays, theirs), theirs, self.spec)
        if found := handicaps(theirs, self.spec):
            warnings.warn(
                f"this environment {' and '.join(found)}, so the agent may score less than in"
                " eval: make it with **agent.gym_settings",
                stacklevel=3,
            )
        action = translate_action(self.act(observation, starts), self.spec, theirs)
        numbers = to_numbers(action, theirs)
        return numbers[0] if is_single else numbers


class PretrainedAgent(BaseAgent):
    """The shipped agent of whichever mini-game is played, for `pysc2.bin.agent --agent`."""

    def __init__(self) -> None:
        super().__init__()
        keep_sources()
        self._players: dict[str, Pysc2Agent] = {}

    def step(self, obs: Any) -> Any:
        super().step(obs)
        if (name := obs.observation["map_name"]) not in self._players:
            trained = read_trained(pretrained_path(name), "cpu")
            self._players[name] = Agent(trained, seed=0, greedy=False).as_pysc2()
        return self._players[name].step(obs)
