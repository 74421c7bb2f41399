"""The websocket: one client at a time, and one answer to each message."""

import contextlib
import http
import socket
import urllib.parse
from collections.abc import Callable

from websockets.frames import DATA_OPCODES, Frame
from websockets.http11 import Request
from websockets.server import ServerProtocol

Answer = Callable[[bytes], bytes | None]  # None ends the server

MAX_REQUEST_BYTES = 2**26  # a request holds a whole map or replay
_LOCAL_ORIGINS = ("127.0.0.1", "localhost", "::1")


def serve(listener: socket.socket, answer: Answer) -> None:
    while True:
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with connection, contextlib.suppress(ConnectionError):
            if not _converse(connection, answer):
                return


def _converse(connection: socket.socket, answer: Answer) -> bool:
    """False if the client has asked the game to quit."""
    protocol, message = ServerProtocol(max_size=MAX_REQUEST_BYTES), bytearray()
    while data := connection.recv(2**16):
        protocol.receive_data(data)
        for event in protocol.events_received():
            if isinstance(event, Request):
                _shake_hands(protocol, event)
            elif isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                message += event.data
                if event.fin:
                    if (reply := answer(bytes(message))) is None:
                        return False
                    protocol.send_binary(reply)
                    message.clear()
        for part in protocol.data_to_send():
            if not part:  # the protocol's sign to hang up
                return True
            connection.sendall(part)
    return True


def _shake_hands(protocol: ServerProtocol, request: Request) -> None:
    origins = request.headers.get_all("Origin")
    if request.path != "/sc2api":
        protocol.send_response(protocol.reject(http.HTTPStatus.NOT_FOUND, "Use /sc2api.\n"))
    elif any((urllib.parse.urlsplit(o).hostname or o) not in _LOCAL_ORIGINS for o in origins):
        protocol.send_response(protocol.reject(http.HTTPStatus.FORBIDDEN, "No web pages.\n"))
    else:
        protocol.send_response(protocol.accept(request))
