import contextlib
import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
from PIL import Image

from sc2a2c.cli.sweep import SweepFlags
from sc2a2c.cli.train import TrainFlags
from sc2a2c.config.options import flag_fields
from sc2a2c.storage.checkpoint import read_checkpoint
from sc2a2c.storage.logger import read_last_row, read_metrics
from sc2a2c.storage.run_folder import RunFolder
from sc2a2c.system.cores import usable_cores
from sc2a2c.training.sweep import plan, scheduler
from sc2a2c.training.sweep.grid import read_grid

RUN_PY = Path(__file__).parents[2] / "run.py"


def test_the_grid_has_every_combination_with_the_seed_changing_slowest():
    grid = read_grid(["LR=1e-3, 3e-3", "algo=PPO", "seed=1,2"], {})
    assert list(grid.items()) == [
        (
            f"algo=ppo,learning_rate={rate},seed={seed}",
            {"seed": seed, "learning_rate": rate, "algo": "ppo"},
        )
        for seed in (1, 2)
        for rate in (0.001, 0.003)
    ]


@pytest.mark.parametrize(
    ("axis", "names"),
    [
        ("steps=500k,1M", ["steps=500000", "steps=1000000"]),
        ("envs=64,128", ["envs=64", "envs=128"]),
        ("recurrent=on,false", ["recurrent=on", "recurrent=off"]),
        ("functions=all,no_op+move_screen", ["functions=all", "functions=no_op+Move_screen"]),
        ("reward=none,../my code.py:f", ["reward=none", "reward=...my.code.py.f"]),
    ],
)
def test_values_are_read_as_flags_are_and_make_plain_folder_names(axis, names):
    assert list(read_grid([axis], {})) == names


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "say what to vary"),
        ("--vary seed", "as in seed=1,2,3"),
        ("--vary seed=1,,2", "as in seed=1,2,3"),
        ("--vary sed=1,2", "Did you mean 'seed'"),
        ("--vary gamma=0.9,2", "discount must be a number from 0 to 1"),
        ("--vary steps=1,000,000", "write 1000000 or 1M"),
        ("--vary lr=1e-3,0.001", "give each value of --vary once"),
        ("--vary lr=1 --vary learning_rate=2", "learning_rate is given twice"),
        ("--vary envs=1,2", "envs is given twice"),
        ("--vary steps=1,0", "steps=0 cannot start"),
        ("--vary burn_in=0,999", "burn_in=999 cannot start"),
        ("--vary reward=none,absent:f", "cannot import"),
        ("--vary seed=1,2 --init_from absent", "no run or checkpoint"),
        (f"--vary seed={','.join(map(str, range(1001)))}", "the limit is 1,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_anywhere_in_the_grid_starts_nothing(cli, tiny, flags, message, tmp_path):
    result = cli("sweep", *tiny, "--out", "study", *flags.split())
    assert (result.status, message in result.err) == (1, True), result.err
    assert not list(tmp_path.iterdir())


def test_finished_runs_are_kept_and_other_settings_are_refused(cli, tiny, run):
    Path("study").mkdir()
    run.rename("study/seed=0")
    command = "sweep", *tiny, "--vary", "seed=0", "--steps", 1280, "--out", "study", "--episodes", 0
    result = cli(*command)
    assert (result.status, "Finished already: 1 of 1" in result.err) == (0, True)
    assert "was trained with discount = " in cli(*command, "--gamma", 0.5).err
    assert "holds a single run" in cli(*command, "--out", "study/seed=0").err
    with scheduler.locked(Path("study")):
        assert "another sweep is running" in cli(*command).err


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/box", {"pod/cpu.max": "400000 100000", "pod/box/cpu.max": "max 100000"}, 4),
        ("2:cpu,cpuacct:/docker/a", {"cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "9"}, 1),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ("", {}, 64),
    ],
)
def test_a_containers_limit_counts(membership, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert usable_cores(tmp_path) == cores


@pytest.mark.parametrize(("threads", "runs"), [(1, 5), (4, 2), (16, 1), (0, 1)])
def test_runs_share_the_cores(threads, runs, monkeypatch):
    monkeypatch.setattr(plan, "usable_cores", lambda: 8)
    monkeypatch.setattr(plan, "_LEAST_BYTES_A_RUN", 1)
    flags = {"map": "MoveToBeacon", "threads": threads, "steps": 1000}
    jobs = plan.plan_jobs(read_grid(["seed=1,2,3,4,5"], {}), flags)
    assert plan.default_parallel_runs(jobs) == runs


def test_a_sweeps_curves_have_enough_points_unless_the_user_says_otherwise():
    def gaps(**flags):
        grid = read_grid(["steps=8k,100k,10M"], {})
        jobs = plan.plan_jobs(grid, {"map": "MoveToBeacon"} | flags)
        return [job.config.reporting.eval_steps for job in jobs]

    assert gaps() == [1000, 8192, 400_000]
    assert (gaps(eval_steps=7), gaps(eval_seconds=0.0)) == ([7] * 3, [0] * 3)


@pytest.mark.slow
def test_a_sweep_survives_failed_runs_and_ends_with_the_comparison(cli, tiny):
    Path("swept.py").write_text(
        "import os\ndef broken(*given): raise KeyError('oops')\ndef crashes(*given): os._exit(7)\n"
    )
    varied = "--vary", "reward=swept:broken,none,swept:crashes", "--eval_steps", 128
    result = cli("sweep", *tiny, *varied, "--steps", 256, "--episodes", 2, "--json")
    report, out = json.loads(result.out), Path("runs/sweep-1")
    assert (result.status, "2 of 3 runs failed" in result.err) == (1, True)
    assert "oops" in report["failed"]["reward=swept.broken"]
    assert "status 7" in report["failed"]["reward=swept.crashes"]
    assert "swept.py" in (out / "logs/reward=swept.broken.log").read_text()
    (row,) = csv.DictReader((out / "results.csv").read_text().splitlines())
    assert float(row["mean"]) == report["groups"][0]["mean"]
    rows = read_metrics(out / "reward=none/metrics.jsonl")
    assert [row["steps"] for row in rows if "eval/simulator_score" in row] == [0, 128, 256]
    assert Image.open(out / "curves.png").width > 1200


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill -9"])
def test_a_stopped_sweep_leaves_no_process_and_goes_on_to_the_same_weights(cli, tiny, stop):
    command = ["sweep", *tiny, "--vary", "seed=3", "--out", "study", "--episodes", "0"]
    run = RunFolder(Path("study/seed=3"))
    sweep = subprocess.Popen(
        [sys.executable, RUN_PY, *command, "--steps", "1B"],
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        while (read_last_row(run.metrics) or {"steps": 0})["steps"] < 1024:
            assert sweep.poll() is None, sweep.stderr.read()
            time.sleep(0.05)
        children = psutil.Process(sweep.pid).children(recursive=True)
        os.killpg(sweep.pid, signal.SIGINT) if stop == "ctrl-c" else sweep.kill()
        said = sweep.communicate(timeout=60)[1].decode()
    finally:
        sweep.kill()
    if stop == "ctrl-c":
        assert (sweep.returncode, "Go on with" in said, "Traceback" in said) == (130, True, False)
    deadline = time.monotonic() + 60
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)

    stopped_at = read_checkpoint(run.checkpoints()[-1]).counters.steps
    assert stopped_at == read_last_row(run.metrics)["steps"]
    assert cli(*command, "--steps", stopped_at + 64).status == 0
    assert f"from step {stopped_at:,}" in Path("study/logs/seed=3.log").read_text()
    cli("train", "--config", run.config, "--out", "unbroken")
    ours, theirs = (
        read_checkpoint(RunFolder(path).checkpoints()[-1]) for path in (run.path, Path("unbroken"))
    )
    torch.testing.assert_close(ours.weights, theirs.weights, rtol=0, atol=0)


@pytest.mark.slow
def test_the_study_in_the_docs_runs(cli):
    page = (RUN_PY.parent / "docs/study.md").read_text("utf-8").replace("\\\n", "")
    shutil.copy(RUN_PY.parent / "examples/ambush.toml", ".")
    Path("shaping.py").write_text(page.split("```python")[1].split("```")[0])
    lines = [line.split()[2:] for line in page.splitlines() if line.startswith("python run.py")]
    sweep, compare = lines[3:5]
    one_run = [word.partition(",")[0] for word in sweep]
    assert cli(*one_run, "--steps", 1, "--envs", 4, "--episodes", 2).status == 0
    assert "Reached 0.5" in cli(*compare, "--episodes", 2).out
    (run,) = Path("runs/ambush").glob("algo=*")
    assert (
        read_checkpoint(RunFolder(run).checkpoints()[-1]).config.experience.reward
        == "shaping:damage"
    )


def test_a_sweep_takes_every_flag_of_train_but_resume():
    of_train, of_sweep = ({f.name for f in flag_fields(one)} for one in (TrainFlags, SweepFlags))
    assert of_train - of_sweep == {"resume"}  # which it always does


def test_a_sweep_varies_first_weights_lists_of_maps_and_files_of_settings():
    for name, rollout in ("short", 4), ("long", 8):
        Path(f"{name}.toml").write_text(f"rollout = {rollout}")
    varied = ["init_from=none,generalist", "map=3m+8m,2s3z", "config=short.toml,long.toml"]
    jobs = {job.name: job for job in plan.plan_jobs(read_grid(varied, {}), {"envs": 2})}
    assert len(jobs) == 8
    for name, expected in {
        "config=short,init_from=generalist,map=3m+8m": (4, "3m+8m", True),
        "config=long,init_from=none,map=2s3z": (8, "2s3z", False),
    }.items():
        config, provenance = jobs[name].config, jobs[name].provenance
        assert (config.experience.rollout, config.maps_name, bool(provenance.init_from)) == expected
