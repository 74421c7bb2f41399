"""Starts the game's program, and notices at once if it dies."""

import socket
from typing import Any

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.processes import SIGKILL
from sc2a2c.envs.sc2.protocol import remote_controller
from sc2a2c.envs.sc2.worker import KilledError

_NEVER = 10**6  # seconds: the parent process keeps the time, and kills what hangs
_KILLED = (-SIGKILL, 128 + SIGKILL)  # as Python and as a shell report it


class _Watch:
    """pysc2 would go on knocking for minutes at a game that was dead at its first look."""

    def __init__(self, process: Any) -> None:
        self._process = process

    @property
    def running(self) -> bool:
        status = self._process._proc.poll()
        if status in _KILLED:
            raise KilledError("the game was killed at launch")
        if status is not None:
            raise GameError(f"the game exited at launch with status {status}")
        return True


def launch(run_config: Any) -> Any:
    """A connected `StarcraftProcess`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:  # pysc2's would bind every interface
        port = probe.getsockname()[1]
    process = run_config.start(want_rgb=False, connect=False, port=port)
    process._controller = remote_controller.RemoteController(
        process.host, port, _Watch(process), _NEVER
    )
    return process
