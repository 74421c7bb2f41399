"""Prints the speed of unmodified SMAC on the stand-in, and the stand-in's share of a step.

    python benchmarks/smac_speed.py --smac ~/smac                 # a clone of oxwhirl/smac
    python benchmarks/smac_speed.py --python ~/smac-env/bin/python  # a Python that has it

Agents act at random. A step is what a trainer such as PyMARL asks for: the state, the
observations, the available actions and `step`, with the resets. The share is of processor time.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from results import print_table

_ROOT = Path(__file__).parents[1]
# It runs in the other Python, which need have nothing but smac.
_CLIENT = """
import json, random, resource, sys, time
from smac.env import StarCraft2Env

def cpu(who):
    return sum(resource.getrusage(who)[:2])

def play(steps):
    env = StarCraft2Env(map_name=sys.argv[1], seed=0)
    env.reset()
    start = time.perf_counter()
    ours, servers = cpu(resource.RUSAGE_SELF), cpu(resource.RUSAGE_CHILDREN)
    for _ in range(steps):
        if sys.argv[3] == "True":
            env.get_state(), env.get_obs()
        allowed = env.get_avail_actions()
        if env.step([random.choice([a for a, ok in enumerate(row) if ok]) for row in allowed])[1]:
            env.reset()
    clock, ours = time.perf_counter() - start, cpu(resource.RUSAGE_SELF) - ours
    env.close()
    return clock, ours, cpu(resource.RUSAGE_CHILDREN) - servers

random.seed(0)
launch = min(play(0)[2] for _ in range(2))  # what the server spends on starting
clock, ours, server = play(int(sys.argv[2]))
print(json.dumps([clock, ours, server - launch]))
"""


def rows(flags: argparse.Namespace) -> Iterator[tuple[str, ...]]:
    paths = filter(None, [flags.smac, os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    for name in flags.maps:
        client = [flags.python, "-c", _CLIENT, name, str(flags.steps), str(not flags.blind)]
        command = [sys.executable, str(_ROOT / "run.py"), "with-sim", "--", *client]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"SMAC did not run. Check --smac or --python.\n{done.stderr[-1000:]}")
        clock, smac, stand_in = json.loads(done.stdout.splitlines()[-1])
        costs = (f"{1000 * seconds / flags.steps:.2f}" for seconds in (smac, stand_in))
        yield name, f"{flags.steps / clock:,.0f}", *costs, f"{stand_in / (smac + stand_in):.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--smac", default="", help="a clone of oxwhirl/smac")
    parser.add_argument("--python", default=sys.executable, help="the Python that runs it")
    parser.add_argument("--maps", nargs="+", default=["8m", "MMM2"])
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--blind", action="store_true", help="ask for no state or observations")
    titles = ("Map", "Steps a second", "SMAC, ms", "Stand-in, ms", "Stand-in's share")
    print_table(titles, rows(parser.parse_args()))
