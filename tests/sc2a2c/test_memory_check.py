"""What `train` refuses for want of memory. benchmarks/memory.py measures what runs really take."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from sc2a2c.config.options import read_options
from sc2a2c.config.preset import resolve
from sc2a2c.config.settings import Config
from sc2a2c.errors import UserError
from sc2a2c.training.footprint import PROCESS, peak_memory
from sc2a2c.training.memory import check_memory

CPU = torch.device("cpu")
TEAM = "--map 150.toml --control units"
BRIEF = "--steps 256 --eval_seconds 0"


@pytest.fixture(autouse=True)
def crowds(in_a_scratch_folder):
    for count in (50, 149, 150):
        groups = (
            f'{{side = "{side}", type = "Marine", count = {count}, within = {box}}}'
            for side, box in (("own", [1, 1, 10, 23]), ("enemy", [14, 1, 23, 23]))
        )
        Path(f"{count}.toml").write_text(f"size = [24, 24]\nunits = [{', '.join(groups)}]")


@pytest.fixture
def machine(monkeypatch):
    def with_memory(total, free=None):
        memory = SimpleNamespace(total=total, available=free or total)
        monkeypatch.setattr("psutil.virtual_memory", lambda: memory)
        monkeypatch.setattr("sc2a2c.training.memory._LIMIT_FILES", ())

    return with_memory


def config_of(flags):
    words = f"--threads 1 {flags}".split()
    given = {name[2:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
    return resolve(read_options(Config, given))


def beside_the_process(flags):
    return peak_memory(config_of(flags)) - PROCESS


def test_a_large_team_is_refused_before_a_folder_is_made(cli, machine):
    machine(1e9)
    result = cli("train", *f"{TEAM} --envs 16 {BRIEF} --threads 1 --device cpu".split())
    assert (result.status, "GB of memory" in result.err, Path("runs").exists()) == (1, True, False)
    assert "Lower --envs or --rollout, or give the map fewer units." in result.err


def test_maps_that_each_fit_are_refused_together(cli, machine):
    flags = f"--control units --envs 16 --rollout 1 {BRIEF} --threads 1 --device cpu"
    machine(0.81 * peak_memory(config_of(f"--map 150.toml {flags}")))  # just enough for one
    assert "fewer maps" in cli("train", "--map", "150.toml,149.toml", *flags.split()).err


def test_too_little_free_memory_is_a_warning_and_a_gpu_is_not_judged(machine):
    config = config_of("--map MoveToBeacon --network fullyconv --res 84 --envs 16")
    machine(8e9, free=3e9)
    assert "may kill the run" in check_memory(config, CPU)[0]
    machine(4e9)
    with pytest.raises(UserError, match="--res"):
        check_memory(config, CPU)
    assert check_memory(config, torch.device("cuda")) == []


def test_every_worker_on_this_machine_counts_and_no_other(machine, monkeypatch):
    config = config_of(TEAM)
    machine(peak_memory(config) * 0.81)
    with pytest.raises(UserError, match="--threads"):
        check_memory(config.replace(threads=4), CPU)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    with pytest.raises(UserError):
        check_memory(config, CPU, joined=4)
    assert check_memory(config, CPU, joined=8) == []


@pytest.mark.parametrize(
    ("flags", "more", "factor"),
    [
        ("--map 50.toml --control units", "--map 150.toml", 5),  # each unit observes all others
        ("--map 50.toml", "--map 150.toml", 2),
        ("--map 150.toml", "--attention 1", 2),
        (f"{TEAM} --envs 1 {BRIEF}", "--eval_seconds 20", 5),
        (f"{TEAM} --envs 1 {BRIEF}", "--steps 1000000", 5),  # which judges its checkpoints
        ("--map MoveToBeacon", "--algo reinforce", 5),
        ("--map MoveToBeacon", "--teacher pretrained", 3),
        ("--map MoveToBeacon --res 128", "--pointer bumps", 3),
        ("--map MoveToBeacon --network unet", "--res 64", 3),
        ("--map MoveToBeacon --network atari", "--res 64", 3),
    ],
)
def test_the_estimate_follows_what_takes_memory(flags, more, factor):
    assert beside_the_process(f"{flags} {more}") > factor * beside_the_process(flags)
