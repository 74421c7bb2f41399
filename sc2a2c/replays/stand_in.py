"""Turns an episode of one of the stand-in's replays into one of ours, which can be drawn."""

from pathlib import Path

import numpy as np

from sc2a2c.envs.sc2.calls import CallReader
from sc2a2c.envs.sc2.frames import FrameRecorder
from sc2a2c.envs.sc2.protocol import api, raw
from sc2a2c.envs.server.hosting import FILM_PIXELS
from sc2a2c.envs.server.interface import Interface, square_options
from sc2a2c.envs.server.observations import ObservationWriter, write_ground
from sc2a2c.envs.server.playback import Playback, episode_lengths, verify
from sc2a2c.envs.server.raw_units import PLAYER_ID
from sc2a2c.envs.server.recording import Recording
from sc2a2c.envs.spec import ARGUMENT
from sc2a2c.errors import UserError
from sc2a2c.replays.file import MAX_STEPS, Header, Replay

_RESOLUTION = FILM_PIXELS
_STEP_LOOPS = 8  # between frames, whatever steps the program took
_RESET_LOOPS = 3  # SMAC takes up to so many to start an episode
_NO_OP = [0, *[-1] * len(ARGUMENT)]


def played_episodes(recording: Recording) -> list[int]:
    """Their indices. A restart that nothing follows is no episode."""
    least = _RESET_LOOPS if recording.setup.smac else 0
    return [index for index, loops in enumerate(episode_lengths(recording)) if loops > least]


def read_episode(recording: Recording, path: Path, episode: int = 0) -> Replay:
    """`episode` counts from 1, and 0 is the last. Raises `GameError` if it would differ now."""
    played = played_episodes(recording)
    if not played:
        raise UserError(f"{path} has nothing to draw: it was saved before the first step")
    if not 0 <= episode <= len(played):
        raise UserError(f"--episode must be from 1 to {len(played)}, the last that {path} holds")
    verify(recording)
    playback = Playback(recording)
    for _ in range(played[episode - 1]):
        playback.next_episode()
    return _film(playback, episode_lengths(recording)[played[episode - 1]])


def _film(playback: Playback, loops: int) -> Replay:
    match, game = playback.match, playback.match.game
    interface = Interface(square_options(_RESOLUTION, _RESOLUTION), game.map)
    writer = ObservationWriter(game, interface.options)  # it gives SMAC's allies their stock types
    calls = CallReader(interface.display[0:2], interface.display[2:4])
    write_ground(start := raw.StartRaw(), game.map)
    frames = FrameRecorder(start, _RESOLUTION)
    match.players[PLAYER_ID].report_to(interface)
    step_loops = max(_STEP_LOOPS, -(-loops // MAX_STEPS))
    scores: list[float] = []
    actions = []
    while not scores or playback.advance_within_episode(step_loops):
        writer.write(message := api.ResponseObservation())
        match.players[PLAYER_ID].report(message)
        if scores and match.setup.smac and not message.observation.raw_data.units:
            break  # SMAC has killed every unit, to reset
        frames.add(message.observation)
        scores.append(game.score)
        actions.append((message.actions and calls.read(message.actions[-1])) or None)
    steps, setup = len(scores) - 1, match.setup
    header = Header(
        map=setup.map,
        env="sc2",
        simulated=True,
        agent="SMAC program" if setup.smac else "pysc2 program",
        score=scores[-1],
        resolution=_RESOLUTION,
        step_loops=step_loops,
        seed=setup.seed,
        randomize=False,
        rules="",
        screen_layers=[],
        minimap_layers=[],
        balance=setup.balance,
        scenario=setup.scenario,
    )
    rows = [[call[0], *call[1]] if call else _NO_OP for call in actions[1:]]
    no_layers = np.zeros((steps, 0, _RESOLUTION, _RESOLUTION), np.int16)
    return Replay(
        header,
        np.array(rows, np.int32).reshape(steps, len(_NO_OP)),
        np.diff([0, *scores[1:]]).astype(np.float32),
        np.arange(steps, dtype=np.float32) * step_loops / game.time_limit,
        no_layers,
        no_layers,
        frames.finish(),
    )
