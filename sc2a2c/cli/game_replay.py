"""`run.py replay` for an `.SC2Replay`."""

import datetime
import json
import math
from pathlib import Path

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.playback import play_back, why_not_playable
from sc2a2c.envs.sc2.replay_file import ReplayFile, read_replay_file
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.errors import UserError
from sc2a2c.replays.file import SUFFIX
from sc2a2c.system.console import notify
from sc2a2c.training.environments import find_game

_USUAL_STEP_LOOPS = 8


def report_game_replay(path: Path, as_json: bool, wants_pictures: bool) -> None:
    replay = read_replay_file(path)
    if wants_pictures:
        raise UserError(
            f"--agent and --render take the {SUFFIX} file that eval --replays saves beside an"
            " .SC2Replay, which itself holds only commands"
        )
    played = _play_if_possible(replay)
    score = replay.recorded_score if played is None else played
    if replay.recorded_score not in (None, score):
        notify(f"It scored {replay.recorded_score} when recorded: the simulator has changed since.")
    if as_json:
        about = {"map": replay.map, "env": "sc2", "simulated": replay.simulated}
        length = {"loops": replay.loops, "steps": math.ceil(replay.loops / _USUAL_STEP_LOOPS)}
        result = {"version": replay.version, "score": score, "played_back": played is not None}
        print(json.dumps(about | length | result))
        return
    time = datetime.timedelta(seconds=round(replay.loops / SECOND))
    print(f"{printable(replay.map)} ({'simulator' if replay.simulated else 'real game'})")
    print(f"  version  {printable(replay.version)}")
    print(f"  length   {replay.loops:,} loops, {time} of game time")
    if score is not None:
        print(f"  score    {score}, {'as recorded' if played is None else 'played back'}")


def _play_if_possible(replay: ReplayFile) -> int | None:
    try:
        install = find_game()
        if not (obstacle := why_not_playable(replay, install)):
            return play_back(replay, install)
    except GameError as cause:
        obstacle = str(cause).rstrip(".")
    notify(f"Not played back: {obstacle}.")
    return None


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text[:200])
