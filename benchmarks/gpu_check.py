"""Checks a GPU: runs its tests, times it beside the CPU, and trains two networks on it briefly."""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator

import torch

import speed
from results import print_table
from whole_runs import ROOT, train

_TESTS = ROOT / "tests" / "agents" / "test_devices.py"
_LEARNERS = {
    "units": ("--minutes=0.2",),
    "fullyconv": ("--preset=tuned", "--minutes=0.8", "--res=16", "--envs=64"),
}


def learning_rows(device: str) -> Iterator[tuple[str, ...]]:
    for network, flags in _LEARNERS.items():
        run = train(
            ROOT, "--map=MoveToBeacon", f"--network={network}", f"--device={device}", *flags
        )
        curve = [row["sc2/episode_score"] for row in run.rows if "sc2/episode_score" in row]
        scores, last = f"{curve[0]:.1f} to {curve[-1]:.1f}" if curve else "none yet", run.rows[-1]
        work = f"{last['seconds']:.0f}", f"{last['steps']:,}", f"{run.steps_per_second:,.0f}"
        yield f"`{network}`", *work, scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses the check"
    )
    device, began = parser.parse_args().device, time.perf_counter()
    if device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no usable GPU")
    # A failed test still leaves the tables, since time on a GPU is scarce.
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", _TESTS], check=False)
    speed.print_device_table(device)
    header = "MoveToBeacon", "Seconds", "Steps", "Steps/s", "Simulator score in training"
    print_table(header, learning_rows(device))
    outcome = "failed" if tests.returncode else "passed"
    print(f"The tests {outcome}. The check took {(time.perf_counter() - began) / 60:.1f} minutes.")
    sys.exit(tests.returncode)
