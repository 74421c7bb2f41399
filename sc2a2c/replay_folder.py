"""Saves the replays of an evaluation, over no earlier one."""

import re
from pathlib import Path

from envs.interface import VecEnv
from envs.sc2.env import RealEnv
from sc2a2c.config import Venue
from sc2a2c.errors import UserError
from sc2a2c.files import write_atomically


class ReplayFolder:
    def __init__(self, path: Path, venue: Venue) -> None:
        if venue.env != "sc2":
            raise UserError("--replays saves the game's own replays: add --env sc2")
        self._path, self._map = path, Path(venue.map).stem
        try:
            path.mkdir(parents=True, exist_ok=True)
            names = [entry.name for entry in path.iterdir()]
        except OSError as error:
            raise UserError(f"cannot save replays in {path}: {error.strerror}") from None
        pattern = re.compile(rf"{re.escape(self._map)}-(\d+)\b", re.IGNORECASE)
        self._first = 1 + max((int(m[1]) for n in names if (m := pattern.match(n))), default=0)

    def save(self, env: VecEnv, game: int, episode: int) -> None:
        if isinstance(env, RealEnv):
            name = f"{self._map}-{self._first + episode:04d}{'-simulator' * env.simulated}"
            write_atomically(self._path / f"{name}.SC2Replay", env.replays[game])
