"""The schedule spans a run's limit, and going on past that limit harms nothing."""

import shlex
import signal
from pathlib import Path

import pytest
import torch

import sc2a2c
from sc2a2c.storage.checkpoint import read_checkpoint
from sc2a2c.storage.logger import read_metrics
from sc2a2c.storage.run_folder import RunFolder

SMALL = {"envs": 4, "width": 8, "step_loops": 96, "eval_seconds": 0, "log_steps": 1, "lr": 0.01}
SMALL |= {"rollout": 8, "minibatches": 1}
FLAGS = ["--map=MoveToBeacon", *(f"--{name}={value}" for name, value in SMALL.items())]


def rates(run):
    """Of each update, as a share of the first."""
    return [row["train/learning_rate"] / 0.01 for row in read_metrics(Path(run, "metrics.jsonl"))]


def interrupt_after(updates, out, **settings):
    def interrupt(metrics):
        if metrics["updates"] == updates:
            signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    with pytest.raises(KeyboardInterrupt):
        sc2a2c.train("MoveToBeacon", out=out, callback=interrupt, **SMALL, **settings)
    signal.signal(signal.SIGINT, usual)


@pytest.mark.parametrize("updates", [4, 20])
def test_the_schedule_spans_a_limit_in_steps(updates):
    run = sc2a2c.train("MoveToBeacon", steps=32 * updates, **SMALL)
    assert rates(run) == pytest.approx([1 - 0.95 * n / updates for n in range(updates)])


def test_the_schedule_spans_a_limit_in_minutes():
    run = sc2a2c.train("MoveToBeacon", minutes=0.03, **SMALL)
    seconds = [0, *(row["seconds"] for row in read_metrics(run.path / "metrics.jsonl"))]
    assert rates(run) == pytest.approx([1 - 0.95 * s / 1.8 for s in seconds[:-1]], abs=1e-3)


def test_an_interrupted_run_with_the_same_limit_is_the_unbroken_one():
    interrupt_after(3, "parts", steps=320)
    sc2a2c.train(out="parts", resume=True)
    sc2a2c.train("MoveToBeacon", out="whole", steps=320, **SMALL)
    parts, whole = (RunFolder(Path(name)).read_latest().weights for name in ("parts", "whole"))
    torch.testing.assert_close(parts, whole, atol=0, rtol=0)


def test_a_new_limit_spreads_what_is_left_of_the_schedule_without_a_jump():
    interrupt_after(1, "a", steps=32 * 4)  # it stops after the next update, which is halfway
    sc2a2c.train(out="a", resume=True, steps=32 * 7)
    assert rates("a") == pytest.approx([1 - 0.95 * s for s in (0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9)])


def test_the_printed_command_goes_on_at_the_last_learning_rate(cli):
    command = shlex.split(cli("train", *FLAGS, "--steps=128", "--out=a").out.splitlines()[-1])
    assert command[-2] == "--minutes"
    assert cli(*command[command.index("train") : -1], 0.05).status == 0
    assert rates("a")[4:] == pytest.approx([0.05] * max(1, len(rates("a")) - 4))


@pytest.mark.parametrize(
    ("gains", "is_replaced"), [([-1, 0], False), ([10, -9], False), ([2, 1], True)]
)
def test_going_on_replaces_the_best_agent_only_with_one_that_clearly_plays_better(
    monkeypatch, gains, is_replaced
):
    scores = iter([[0] * 100, gains * 50])
    monkeypatch.setattr("sc2a2c.training.saving.validation_scores", lambda *_: next(scores))
    run = RunFolder(sc2a2c.train("MoveToBeacon", steps=64, **SMALL).path)
    sc2a2c.train(out=run.path, resume=True, steps=128)
    assert read_checkpoint(run.best).counters.steps == (128 if is_replaced else 64)


def test_compare_sets_apart_only_the_runs_whose_limit_was_changed():
    interrupt_after(1, "runs/a", steps=96, seed=1)
    sc2a2c.train("MoveToBeacon", out="runs/b", steps=64, seed=2, **SMALL)
    sc2a2c.train("MoveToBeacon", out="runs/c", steps=128, seed=3, callback=lambda _: False, **SMALL)
    for name in "abcd":
        sc2a2c.train("MoveToBeacon", out=f"runs/{name}", resume=True, steps=128, **SMALL)
    groups = [(g.name.split()[-1], len(g.runs)) for g in sc2a2c.compare("runs", episodes=1)]
    assert groups == [("changes=steps:96", 1), ("changes=steps:64", 1), ("changes=none", 2)]


def test_steps_of_0_lift_a_limit_in_minutes_too():
    first = sc2a2c.train("MoveToBeacon", minutes=1e-6, **SMALL)
    later = sc2a2c.train(out=first, resume=True, steps=0, callback=lambda m: m["updates"] < 3)
    assert (first.steps, later.steps) == (32, 96)


def test_a_run_from_anothers_weights_keeps_its_function_dropout_off():
    first = sc2a2c.train("MoveToBeacon", steps=1, deal_functions=False, **SMALL)
    later = sc2a2c.train(init_from=first, steps=1, **SMALL)
    assert not RunFolder(later.path).read_latest().config.experience.deal_functions
