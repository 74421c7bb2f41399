"""Episodes in which each unit had its own action: keeps them, and plays them again. A is allies."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.generated.env import GeneratedTeamEnv
from sc2a2c.envs.interface import Action, Observation, Step, plain_score
from sc2a2c.envs.sc2.frames import Frames
from sc2a2c.envs.scenario import ScenarioError, parse_scenario
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.sim.units.kinds import KIND_NAMES
from sc2a2c.envs.smac.battles import Battles
from sc2a2c.envs.smac.draws import Draw, Recruit, race_of
from sc2a2c.envs.smac.env import TeamEnv
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.team import ABILITY_NAMES, FIRST_TARGET
from sc2a2c.replays.base_recorder import Recorder
from sc2a2c.replays.file import Header, Replay
from sc2a2c.replays.frame_recorder import SimFrameRecorder

_RESOLUTION = 64


class EpisodeLog:
    """All that decides an episode that has just started in one of the `battles`."""

    def __init__(self, battles: Battles, game: int = 0) -> None:
        self._battles, self._fight = battles, battles.fight
        self._seed = int(battles.worlds["episode_seed"][game])
        self._line_up = battles.line_ups[game]
        rules = battles.books.rules[0]
        gazes = rules["first_target"] - FIRST_TARGET
        self._first_ability = int(rules["first_ability"] - gazes) * battles.fight.has_abilities
        self.deeds: list[np.ndarray] = []  # each [A]

    def add(self, deeds: np.ndarray) -> None:
        self.deeds.append(deeds.copy())

    def replay(
        self,
        agent: str,
        most_steps: int | None = None,
        *,
        balance: str = DEFAULT_BALANCE,
        randomize: bool = False,
    ) -> Replay:
        fight, options = self._fight, self._battles.options
        header = Header(
            map=fight.name,
            env="sim",
            simulated=True,
            agent=agent,
            score=0,
            resolution=_RESOLUTION,
            step_loops=int(options.step_mul),
            seed=self._seed,
            randomize=randomize,
            rules=SOURCE_HASH,
            screen_layers=[],
            minimap_layers=[],
            balance=balance,
            scenario=fight.scenario.text,
            control="units",
            first_ability=self._first_ability,
            move_amount=float(options.move_amount),
            line_up=[[KIND_NAMES[kind], float(x), float(y)] for kind, x, y in self._line_up],
        )
        actions = np.array(self.deeds[:most_steps], np.int32)
        frames, rewards, identities = record_team(header, actions)
        no_layers = np.zeros((len(actions), 0, _RESOLUTION, _RESOLUTION), np.int16)
        clock = np.arange(len(actions)) / self._battles.episode_limit
        header = dataclasses.replace(header, score=plain_score(rewards.sum()))
        return Replay(header, actions, rewards, clock, no_layers, no_layers, frames, identities)


class _GeneratedLog(EpisodeLog):
    """It numbers units and actions as the scenario alone would, whose arrays have no spare rows."""

    def __init__(self, env: GeneratedTeamEnv, game: int) -> None:
        super().__init__(env.battles, game)
        roomy, self._fight = env.battles.fight, Fight.of(env.curriculum.scenario_of(game))
        team = team_spec(self._fight).team
        assert team
        self._numbers = np.arange(env.battles.action_count)
        self._numbers[FIRST_TARGET + roomy.enemies :] -= roomy.enemies - self._fight.enemies
        self._numbers[self._first_ability :] = team.first_ability + np.arange(len(ABILITY_NAMES))
        self._first_ability = team.first_ability * team.has_abilities

    def add(self, deeds: np.ndarray) -> None:
        super().add(self._numbers[deeds[: self._fight.allies]])


class TeamRecorder(Recorder[TeamEnv]):
    def __init__(self, env: TeamEnv, agent: str, **rules: Any) -> None:
        super().__init__(env)
        self._agent, self._rules = agent, rules
        self._finished: dict[int, EpisodeLog] = {}

    def step(self, action: Action[np.ndarray]) -> Step:
        step = self._env.step(action)
        for game, log in enumerate(self._running):
            seen = step.final_observation if step.scored[game] else step.observation
            log.add(seen.last_action[game, :, 0])
            if step.scored[game]:
                self._finished[game], self._running[game] = log, self._new_log(game)
        return step

    def replay(self, game: int, most_steps: int | None = None) -> Replay:
        return self._finished[game].replay(self._agent, most_steps, **self._rules)

    def _begin_at(self, observation: Observation[np.ndarray]) -> None:
        self._running = list(map(self._new_log, range(self.count)))

    def _new_log(self, game: int) -> EpisodeLog:
        if isinstance(env := self._env, GeneratedTeamEnv):
            return _GeneratedLog(env, game)
        return EpisodeLog(env.battles, game)


def fight_of(header: Header, allies: int) -> Fight:
    if header.line_up:
        race = race_of(KIND_NAMES.index(header.line_up[0][0]))
        return Fight.drawn(Draw(race, allies, len(header.line_up) - allies))
    if (
        fight := Fight.of(parse_scenario(header.scenario, header.map, is_stored=True))
    ).allies != allies:
        raise ScenarioError(
            f"the replay has actions for {allies} units, and its map {fight.allies}"
        )
    return fight


def play_again(header: Header, actions: np.ndarray) -> Iterator[Battles]:
    """Pauses before each of the `actions[T, A]`, and after the last."""
    fight = fight_of(header, actions.shape[1])
    moves = {"step_mul": header.step_loops, "move_amount": header.move_amount}
    options = fight.usual_options.changed_by(moves | {"state_last_action": False})
    limit = max(fight.episode_limit(header.step_loops), len(actions))
    rules: dict[str, Any] = {"balance": header.balance, "randomize": header.randomize}
    battles = Battles(fight, 1, options, episode_limit=limit, **rules)
    battles.worlds["random_state"] = header.seed
    line_up = [Recruit(KIND_NAMES.index(name), x, y) for name, x, y in header.line_up]
    battles.start(battles.everyone, line_up)
    yield battles
    for deeds in actions:
        for field in ("deed", "last_action"):
            battles.members[field][0, : fight.allies] = deeds
        battles.play_deeds()
        yield battles


def record_team(header: Header, actions: np.ndarray) -> tuple[Frames, np.ndarray, np.ndarray]:
    """The frames, the rewards `[T]`, and the `identities` of a `Replay`."""
    recorder, scores, identities = None, [], []
    for battles in play_again(header, actions):
        if recorder is None:
            game = Game(battles.fight.scenario, 0, _RESOLUTION, _RESOLUTION, balance=header.balance)
            recorder = SimFrameRecorder(game)
        game.become(battles.worlds[0])
        recorder.add_frame()
        scores.append(float(battles.results["score"][0]))
        tags = battles.worlds["units"]["tag"][0, battles.members["slot"][0]]
        identities.append(recorder.identities_of(np.where(battles.members["alive"][0], tags, 0)))
    assert recorder
    return recorder.finish(), np.diff(scores), np.array(identities[:-1])
