"""Keeps the games between two agents."""

from typing import NamedTuple

import numpy as np

from sc2a2c.agents.experience.opponent import OpponentEnv
from sc2a2c.envs.duel.duel import Duel
from sc2a2c.envs.interface import Action, Observation, Step
from sc2a2c.envs.server.game import Game
from sc2a2c.replays.base_recorder import Recorder
from sc2a2c.replays.file import Replay
from sc2a2c.replays.film import Film


class _Log(NamedTuple):
    seed: int
    actions: list[list[Action[np.ndarray]]]  # at each step, both players'


class MatchRecorder(Recorder[OpponentEnv]):
    def __init__(self, env: OpponentEnv, agent: str, opponent: str) -> None:
        assert isinstance(env.duel, Duel)
        super().__init__(env)
        self._duel, self._names = env.duel, (agent, opponent)
        self._finished: dict[int, _Log] = {}

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        for game, log in enumerate(self._running):
            log.actions.append([Action(*(p[[game]] for p in one)) for one in self._env.actions])
            if step.scored[game]:
                self._finished[game], self._running[game] = log, self._new_log(game)
        return step

    def replay(self, game: int, most_steps: int | None = None) -> Replay:
        log, size = self._finished[game], self.spec.resolution
        duel = Duel(self._duel.scenario, self._duel.specs, 1, **self._duel.rules)
        duel.worlds["random_state"], duel.swapped[:] = log.seed, self._duel.swapped[game]
        duel.start(np.ones(1, np.bool_))
        shown = Game(duel.scenario, 0, size, size, balance=duel.rules["balance"])
        film = Film(shown, self.spec.step_loops, *duel.seats)
        for actions in [[], *log.actions[:most_steps]]:
            if actions:
                duel.play(*actions)
            shown.become(duel.worlds[0])
            film.add_frame()
        return film.replay(*self._names, **duel.rules)

    def _begin_at(self, observation: Observation[np.ndarray]) -> None:
        self._running = list(map(self._new_log, range(self.count)))

    def _new_log(self, game: int) -> _Log:
        return _Log(int(self._duel.worlds["episode_seed"][game]), [])
