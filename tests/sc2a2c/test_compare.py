import json

import numpy as np
import pytest
from PIL import Image

from sc2a2c.evaluation.compare import bootstrap_interval


def test_seeds_of_the_same_settings_are_grouped(cli, tiny, run):
    cli("train", *tiny, "--steps", 1280, "--seed", 1, "--threads", 2, "--out", "runs/seed")
    cli("train", *tiny, "--steps", 1280, "--learning_rate", 0.01, "--out", "runs/rate")
    result = cli("compare", run, "runs/*", run, "--episodes", 4, "--plot", "a.png", "--json")
    pair, single = json.loads(result.out)["groups"]
    assert (len(pair["runs"]), pair["steps"], pair["name"]) == (2, 1280, "MoveToBeacon a2c units")
    assert single["name"] == "MoveToBeacon a2c units learning_rate=0.01"
    means = [
        json.loads(cli("eval", r, "--episodes", 4, "--json").out)["mean"] for r in pair["runs"]
    ]
    assert (pair["run_means"], pair["mean"]) == (means, np.mean(means))
    assert pair["ci95"][0] < pair["mean"] < pair["ci95"][1]
    assert Image.open("a.png").format == "PNG"
    assert "simulator, training" in cli("compare", run, "--episodes", 0).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "which runs"), (["."], "not a run's folder"), ([".", "--plot", "a.txt"], "ends in .png")],
)
def test_mistakes_get_a_message(cli, flags, message):
    assert message in cli("compare", *flags).err


def test_the_interval_covers_both_the_runs_and_their_episodes():
    assert bootstrap_interval([[1, 1], [3, 3]]) == (1, 3)
    assert bootstrap_interval([[0, 1] * 50]) == pytest.approx((0.4, 0.6), abs=0.015)


def test_eval_shows_the_published_scores_as_the_real_games(cli):
    report = cli("eval", "--agent", "random", "--map", "DefeatRoaches", "--episodes", 1).out
    ours, theirs = report.split("Published means (real game)")
    assert ("(simulator)" in ours, "grandmaster       215" in theirs) == (True, True)
