"""`run.py replay`."""

import datetime
import json
import math
from collections.abc import Sequence

from envs.errors import GameError
from envs.sc2.install import find_install
from envs.sc2.playback import play_back, why_not_playable
from envs.sc2.replay_file import ReplayFile, read_replay_file
from sc2a2c.cli.parsing import OutputFlags, parse
from sc2a2c.errors import UserError
from sc2a2c.progress import notify

_USUAL_STEP_LOOPS = 8
_LOOPS_A_SECOND = 16


def run(arguments: Sequence[str]) -> int:
    (output,), paths = parse(arguments, "replay FILE [flags]", (OutputFlags,), most_paths=1)
    if not paths:
        raise UserError("say which replay to read, as in: replay game.SC2Replay")
    replay = read_replay_file(paths[0])
    played = _play_if_possible(replay)
    score = replay.recorded_score if played is None else played
    if replay.recorded_score not in (None, score):
        notify(f"It scored {replay.recorded_score} when recorded: the simulator has changed since.")
    if OutputFlags(**output).json:
        about = {"map": replay.map, "env": "sc2", "simulated": replay.simulated}
        length = {"loops": replay.loops, "steps": math.ceil(replay.loops / _USUAL_STEP_LOOPS)}
        result = {"version": replay.version, "score": score, "played_back": played is not None}
        print(json.dumps(about | length | result))
        return 0
    time = datetime.timedelta(seconds=round(replay.loops / _LOOPS_A_SECOND))
    print(f"{_printable(replay.map)} ({'simulator' if replay.simulated else 'real game'})")
    print(f"  version  {_printable(replay.version)}")
    print(f"  length   {replay.loops:,} loops, {time} of game time")
    if score is not None:
        print(f"  score    {score}, {'as recorded' if played is None else 'played back'}")
    return 0


def _play_if_possible(replay: ReplayFile) -> int | None:
    try:
        install = find_install()
    except GameError as cause:
        notify(f"Not played back: {cause}")
        return None
    if obstacle := why_not_playable(replay, install):
        notify(f"Not played back: {obstacle}.")
        return None
    return play_back(replay, install)


def _printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:200])
