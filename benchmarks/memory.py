"""Prints the memory that `train` expects to need, beside the peak of a short run.

python benchmarks/memory.py [WORD ...] measures only the cases whose flags have every word.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import torch

from sc2a2c.config.preset import resolve
from sc2a2c.storage.config_file import read_config_file
from sc2a2c.training.footprint import peak_memory
from sc2a2c.training.workers import count_workers
from whole_runs import ROOT

_CROWDS = (20, 48, 49, 50, 51, 150)  # marines on each side of crowd20.toml and so on
_UNITS, _QUIET = "--control units", "--eval_seconds 0"
_FOUR_MAPS = ",".join(f"crowd{marines}.toml" for marines in range(48, 52))
CASES = (
    "--map MoveToBeacon --steps 8k",
    f"--map MoveToBeacon --envs 4096 --steps 200k {_QUIET}",
    f"--map MoveToBeacon --envs 4096 --minibatches 1 --steps 200k {_QUIET}",
    f"--map MoveToBeacon --envs 2048 --pointer bumps --res 128 --steps 100k {_QUIET}",
    f"--map DefeatZerglingsAndBanelings --envs 1024 --steps 50k {_QUIET}",
    f"--map crowd50.toml --steps 6k {_QUIET}",
    f"--map crowd150.toml --steps 6k {_QUIET}",
    f"--map crowd150.toml --envs 32 --width 128 --steps 1500 {_QUIET}",
    f"--map crowd150.toml --envs 32 --attention 1 --steps 1500 {_QUIET}",
    f"--map crowd150.toml --pointer bumps --steps 6k {_QUIET}",
    f"--map crowd50.toml --algo reinforce --steps 10k {_QUIET}",
    f"--map crowd50.toml --opponent self --steps 6k {_QUIET}",
    f"--map 27m_vs_30m --steps 6k {_QUIET}",
    f"--map 8m --envs 2048 --steps 100k {_QUIET}",
    f"--map 8m --algo reinforce --steps 20k {_QUIET}",
    f"--map crowd20.toml {_UNITS} --envs 512 --steps 24k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --steps 6k {_QUIET}",
    f"--map crowd150.toml {_UNITS} --envs 16 --steps 768 {_QUIET}",
    f"--map crowd150.toml {_UNITS} --envs 1 --steps 48",
    f"--map crowd50.toml {_UNITS} --width 128 --steps 6k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --algo ppo --epochs 1 --minibatches 8 --steps 6k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --envs 32 --algo reinforce --steps 3k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --opponent self --steps 6k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --opponent scripted --steps 6k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --teacher generalist --steps 6k {_QUIET}",
    f"--map crowd50.toml {_UNITS} --threads 2 --steps 6k {_QUIET}",
    f"--map {_FOUR_MAPS} {_UNITS} --steps 16k {_QUIET}",
    f"--map MoveToBeacon,DefeatRoaches,CollectMineralShards --envs 2048 --steps 200k {_QUIET}",
    f"--map generated {_UNITS} --envs 512 --steps 24k {_QUIET}",
    f"--map generated --envs 1024 --steps 50k {_QUIET}",
    f"--map MoveToBeacon --threads 2 --steps 8k {_QUIET}",
    f"--map DefeatRoaches --network unet --res 64 --envs 64 --rollout 16 --steps 3k {_QUIET}",
    f"--map DefeatRoaches --network unet --res 32 --envs 256 --rollout 16 --steps 12k {_QUIET}",
    "--map DefeatRoaches --network unet --res 128 --envs 2 --rollout 8 --steps 48",
    f"--map MoveToBeacon --network unet --res 64 --envs 32 --algo reinforce --steps 8k {_QUIET}",
    f"--map MoveToBeacon --res 128 --teacher pretrained --steps 6k {_QUIET}",
    f"--map MoveToBeacon --network atari --res 64 --envs 64 --rollout 16 --steps 3k {_QUIET}",
    f"--map MoveToBeacon --network fullyconv --res 32 --envs 32 --rollout 16 --steps 1500 {_QUIET}",
    f"--map MoveToBeacon --network fullyconv --res 64 --envs 8 --rollout 16 --steps 384 {_QUIET}",
)


def crowd(marines: int) -> str:
    groups = (
        f'{{side = "{side}", type = "Marine", count = {marines}, within = {box}}}'
        for side, box in (("own", [1, 1, 10, 23]), ("enemy", [14, 1, 23, 23]))
    )
    return f"size = [24, 24]\nseconds = 30\nunits = [{', '.join(groups)}]"


def memory_of(leader: psutil.Process) -> int:
    """In bytes, with its workers'. The libraries that they all map count once."""
    with contextlib.suppress(psutil.NoSuchProcess):
        others = [child.memory_info() for child in leader.children()]
        return leader.memory_info().rss + sum(its.rss - getattr(its, "shared", 0) for its in others)
    return 0


def estimate_and_peak(flags: str) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for marines in _CROWDS:
            Path(f"crowd{marines}.toml").write_text(crowd(marines))
        threads = ["--threads=1"] * ("--threads" not in flags)
        command = [sys.executable, str(ROOT / "run.py"), "train", *flags.split(), *threads]
        command += ["--device=cpu", "--out=run"]
        training, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
        while training.poll() is None:
            peak = max(peak, memory_of(training))
            time.sleep(0.02)
        if training.returncode:
            raise subprocess.CalledProcessError(training.returncode, command)
        config = resolve(read_config_file(Path("run/config.toml")))
        return peak_memory(config, count_workers(config, torch.device("cpu"))), peak


def main(words: list[str]) -> None:
    """The compiler needs memory too, so run it twice if the simulator is not compiled yet."""
    print("| Flags of `train` | Estimate, GB | Peak, GB | Ratio |\n|---|--:|--:|--:|")
    for flags in CASES:
        if all(word in flags for word in words):
            estimate, peak = estimate_and_peak(flags)
            figures = (f"{figure:.2f}" for figure in (estimate / 1e9, peak / 1e9, estimate / peak))
            print(f"| `{flags}` | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
