"""Saves the replays of an evaluation, over no earlier one."""

import re
from pathlib import Path

from sc2a2c.config.game import GameSettings
from sc2a2c.errors import UserError
from sc2a2c.replays.file import SUFFIX
from sc2a2c.replays.recorder import AnyRecorder
from sc2a2c.system.files import write_output


class ReplayFolder:
    def __init__(self, path: Path, settings: GameSettings) -> None:
        self._path, self._map = path, settings.map_name
        try:
            path.mkdir(parents=True, exist_ok=True)
            names = [entry.name for entry in path.iterdir()]
        except OSError as error:
            raise UserError(f"cannot save replays in {path}: {error.strerror}") from None
        pattern = re.compile(rf"{re.escape(self._map)}-(\d+)\b", re.IGNORECASE)
        self._first = 1 + max((int(m[1]) for n in names if (m := pattern.match(n))), default=0)

    def save(self, recorder: AnyRecorder, game: int, episode: int) -> None:
        name = f"{self._map}-{self._first + episode:04d}"
        if games_own := recorder.games_own_replay(game):
            write_output(
                self._path / f"{name}{'-simulator' * recorder.simulated}.SC2Replay", games_own
            )
        write_output(self._path / f"{name}{SUFFIX}", recorder.replay(game).to_bytes())
