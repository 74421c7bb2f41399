"""Plays recorded actions in the simulator: to record an episode's frames, and to check a replay."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.names import UnknownNameError
from sc2a2c.envs.sc2.frames import IDENTITY, Frames
from sc2a2c.envs.scenario import ScenarioError, parse_scenario
from sc2a2c.envs.server.game import Game, View
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.replays.file import Header, Replay
from sc2a2c.replays.frame_recorder import SimFrameRecorder
from sc2a2c.replays.team import record_team

_TOLERANCE = 1e-3  # processors may round differently


def record_frames(header: Header, actions: np.ndarray) -> tuple[Frames, np.ndarray]:
    """The frames, and the rewards `[T]`."""
    game, scores = _new_game(header), []
    frame_recorder = SimFrameRecorder(game)
    for _ in _play(game, header, actions):
        frame_recorder.add_frame()
        scores.append(game.score)
    return frame_recorder.finish(), np.diff(scores)


def layers_again(replay: Replay, spec: EnvSpec) -> tuple[np.ndarray, np.ndarray]:
    """The screen and the minimap, each `[T, layers, y, x]`, as `spec` would have seen them."""
    game, view = _new_game(replay.header), View(spec)
    seen: list[Observation[np.ndarray]] = [
        Observation(*map(np.copy, game.look(view)))
        for _ in _play(game, replay.header, replay.actions[:-1])
    ]
    return np.concatenate([o.screen for o in seen]), np.concatenate([o.minimap for o in seen])


@dataclasses.dataclass(frozen=True)
class Check:
    diverges_at: int | None  # the first step, counted from 1, after which it differs; 0 at once
    rules_changed: bool


def rules_changed(header: Header) -> bool:
    """Whether it was recorded on another version of the simulator, or of its stand-in."""
    return header.simulated and header.rules != SOURCE_HASH


def check(replay: Replay) -> Check | None:
    """None for an episode of the real game, a match or a person's game."""
    header = replay.header
    if header.env != "sim" or header.opponent:
        return None
    try:
        record = record_team if header.by_units else record_frames
        frames, rewards, *_ = record(header, replay.actions)
    except (UnknownNameError, ScenarioError):  # this version has no such map
        return Check(0, rules_changed(header))
    paid_alike = [True, *(np.float32(rewards) == np.float32(replay.rewards))]
    pairs = zip(frames.unit_lists(), replay.frames.unit_lists(), paid_alike, strict=True)
    differing = (i for i, (now, then, paid) in enumerate(pairs) if not (paid and _same(now, then)))
    return Check(next(differing, None), rules_changed(header))


def _same(now: np.ndarray, then: np.ndarray) -> bool:
    first, second = now[:, :IDENTITY], then[:, :IDENTITY]
    return first.shape == second.shape and np.allclose(first, second, 0, _TOLERANCE)


def _new_game(header: Header) -> Game:
    size = header.resolution
    game_map = (
        parse_scenario(header.scenario, header.map, is_stored=True)
        if header.scenario
        else header.map
    )
    return Game(game_map, header.seed, size, size, header.randomize, balance=header.balance)


def _play(game: Game, header: Header, actions: np.ndarray) -> Iterator[None]:
    """Pauses before each step, and after the last."""
    yield
    for function, *arguments in actions.tolist():
        game.act(function, arguments)
        game.advance(header.step_loops)
        yield
