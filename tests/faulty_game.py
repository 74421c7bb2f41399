"""The stand-in, with the faults that `faults.json` in its folder asks for."""

import json
import os
import signal
import sys
import time
from pathlib import Path

from sc2a2c.envs.server.launch import main

FOLDER = Path(sys.argv[sys.argv.index("-dataDir") + 1])
PLAN = json.loads((FOLDER / "faults.json").read_text())


def note(name, text):
    with (FOLDER / name).open("a") as file:
        file.write(f"{text}\n")
    return len((FOLDER / name).read_text().splitlines())


def new_session():
    from sc2a2c.envs.sc2.protocol import api
    from sc2a2c.envs.server.session import Session

    session, steps = Session(), 0

    def answer(data):
        nonlocal steps
        request = api.Request.FromString(data)
        if request.HasField("create_game"):
            players = request.create_game.player_setup
            bots = [[bot.race, bot.difficulty] for bot in players[1:]]
            note("games", json.dumps({"seed": request.create_game.random_seed, "bots": bots}))
            del players[1:]  # so that a mini-game can play the part of a melee map
        steps += request.HasField("step")
        if request.HasField("observation") and steps == PLAN.get("at_step"):
            if fault == "crash":
                # `sys.exit` would close the socket first, and the log might be read too soon.
                print("Segmentation fault in the game", file=sys.stderr, flush=True)
                os._exit(1)
            if fault == "garbage":
                return b"\xff\xfe not a message"
            if fault == "blank":
                return api.Response(status=api.in_game).SerializeToString()
            time.sleep({"hang": 3600, "late": PLAN.get("delay"), None: 0}[fault])
        return session.answer(request.SerializeToString())

    return answer


launch = note("launches", os.getpid())
fault = dict(enumerate(PLAN["faults"], 1)).get(launch)
if fault == "killed":
    os.kill(os.getpid(), signal.SIGKILL)
if fault == "launch":
    sys.exit("error while loading shared libraries: libstdc++.so.6")
main(new_session)
