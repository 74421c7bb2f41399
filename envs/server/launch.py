"""What pysc2 starts in place of the game's executable."""

import argparse
import ipaddress
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from sc2a2c.envs.server.transport import Answer, serve


def _new_session() -> Answer:
    """Imports only once the port is open, as they are slow."""
    from sc2a2c.envs.sc2.install import stand_in_balance
    from sc2a2c.envs.server.session import Session

    folder = Path(_flags().dataDir)
    return Session(stand_in_balance(folder), folder).answer


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    parser.add_argument("-listen", default="127.0.0.1")
    parser.add_argument("-port", type=int, required=True)
    parser.add_argument("-dataDir", default=os.environ.get("SC2PATH", "."))
    return parser.parse_known_args()[0]


def main(new_session: Callable[[], Answer] = _new_session) -> None:
    flags = _flags()
    host = "127.0.0.1" if flags.listen == "localhost" else flags.listen
    if not _is_loopback(host):
        sys.exit(f"The sc2a2c simulator listens on loopback only, not on {host}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, flags.port), family=family)
    except OSError as error:
        sys.exit(f"The sc2a2c simulator cannot listen on port {flags.port}: {error.strerror}")
    print(
        "The sc2a2c simulator stands in for the game: scores are the simulator's.", file=sys.stderr
    )
    threading.Thread(target=_end_with, args=[psutil.Process().parent()], daemon=True).start()
    try:
        serve(listener, new_session())
    except KeyboardInterrupt:
        sys.exit(1)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _end_with(parent: psutil.Process | None) -> None:
    while parent is None or (parent.is_running() and os.getppid() == parent.pid):
        time.sleep(0.5)
    os._exit(1)
