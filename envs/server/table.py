"""Two agents at one match. The host's process plays it, and the guest's passes its requests on."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.server.raw_units import ENEMY_ID, PLAYER_ID
from sc2a2c.envs.server.transport import MAX_REQUEST_BYTES, Answer

PATIENCE = 100.0  # seconds for the other player to join; pysc2 gives up after 120
_LOOPBACK = "127.0.0.1"


class Table:
    """Keeps both in step. Whoever calls it holds `turn`, which is released while they wait."""

    def __init__(self, turn: threading.Condition) -> None:
        self.turn = turn
        self.leaver = 0  # the id of a player who has left
        self._asked = {PLAYER_ID: 0, ENEMY_ID: 0}  # loops

    def step(self, player_id: int, loops: int, advance: Callable[[int], None]) -> None:
        """The game goes only as far as both have asked."""
        self._asked[player_id] = loops
        while self._asked[player_id] and not self.leaver:
            if agreed := min(self._asked.values()):
                advance(agreed)
                self._asked = {player: asked - agreed for player, asked in self._asked.items()}
                self.turn.notify_all()
            else:
                self.turn.wait()

    def leave(self, player_id: int) -> None:
        with self.turn:
            self.leaver = self.leaver or player_id
            self.turn.notify_all()

    def serve_guest(self, link: Connection, welcome: bytes, answer: Answer) -> None:
        """Until it hangs up. `welcome` answers its request to join."""
        with link, contextlib.suppress(EOFError, OSError):
            link.send_bytes(welcome)
            while (reply := answer(link.recv_bytes(MAX_REQUEST_BYTES))) is not None:
                link.send_bytes(reply)
        self.leave(ENEMY_ID)


def wait_for_guest(port: int) -> tuple[Connection, bytes]:
    """The link, and the guest's request to join."""
    try:
        with socket.create_server((_LOOPBACK, port)) as listener:
            listener.settimeout(PATIENCE)
            link = _link(listener.accept()[0])
        if not link.poll(PATIENCE):
            raise TimeoutError("timed out")
        return link, link.recv_bytes(MAX_REQUEST_BYTES)
    except (OSError, EOFError, OverflowError) as cause:
        raise GameError(f"no second player has joined on port {port}: {cause}") from None


def find_host(port: int) -> Connection:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            return _link(socket.create_connection((_LOOPBACK, port)))
        time.sleep(0.01)
    raise GameError(f"no stand-in on this machine hosts a match on port {port}")


def ask_host(link: Connection, request: bytes) -> bytes:
    try:
        link.send_bytes(request)
        return link.recv_bytes()
    except (OSError, EOFError):
        raise GameError("the host of the match has gone") from None


def _link(connection: socket.socket) -> Connection:
    connection.setblocking(True)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return Connection(connection.detach())
