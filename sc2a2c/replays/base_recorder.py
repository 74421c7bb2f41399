"""What the recorders of all kinds of episode share."""

import abc
from typing import Any

from sc2a2c.envs.wrapper import Inner, Wrapper
from sc2a2c.replays.file import Replay


class Recorder(Wrapper[Inner]):
    """Keeps each game's latest episode. A simulated one gets its frames only when asked for."""

    @abc.abstractmethod
    def replay(self, game: int, most_steps: int | None = None) -> Replay:
        """The game's latest whole episode, or the start of a simulated one."""

    def games_own_replay(self, game: int) -> bytes | None:
        return None

    def snapshot(self) -> dict[str, Any]:
        """Empty, as a restored episode would lack its first steps."""
        return {}
