"""Training draws the simulator's guesses, evaluation does not, and both say if that matters."""

import dataclasses
import json
from pathlib import Path

import pytest

import sc2a2c
from sc2a2c.config.preset import resolve
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.sim import guesses, worlds
from sc2a2c.evaluation.verdict import Standing, caution
from sc2a2c.replays.file import read_replay
from sc2a2c.storage.config_file import read_config_file

DOES_NOT_HOLD = "does not hold under drawn rules"


def widen(monkeypatch, name, **edge):
    changed = [g._replace(**edge) if g.name == name else g for g in guesses.GUESSES]
    monkeypatch.setattr(worlds, "GUESSES", changed)


@pytest.mark.parametrize("more", [{}, {"opponent": "self"}, {"opponent": "scripted"}])
def test_only_training_and_the_check_of_its_result_draw_the_rules(monkeypatch, more):
    opened, open_arena = [], Arena.__init__

    def note(arena, *arguments, **options):
        open_arena(arena, *arguments, **options)
        if options.get("randomize") and arena.count > 1:
            opened.append(arena.count)

    monkeypatch.setattr(Arena, "__init__", note)
    sc2a2c.train("3m", steps=200, envs=6, width=8, threads=1, eval_steps=100, **more)
    assert (len(opened), opened[0] <= 6, opened[-1]) == (2, True, 100)


def test_a_config_from_the_simulator_trains_on_the_game(cli, tiny):
    cli("train", *tiny, "--steps", 1, "--out", "a")
    stored = read_config_file(Path("a/config.toml"))
    assert (stored["randomize"], resolve(stored, {"env": "sc2"}).game.randomize) == (True, False)
    assert "use --env sim" in cli("eval", "a", "--env", "sc2", "--randomize").err


@pytest.mark.parametrize(
    ("plain", "drawn", "figures"),
    [
        ((100, 900, 50, 0.97), (100, 850, 50, 0.36), "36% wins against 97%"),
        ((100, 178, 5, None), (100, 120, 9, None), "120.0 against 178.0"),
        ((100, 900, 50, 0.97), (100, 890, 50, 0.91), ""),
        ((100, 900, 50, 0.36), (100, 990, 50, 0.97), ""),
        ((4, 200, 90, None), (4, 150, 90, None), ""),
    ],
)
def test_a_score_fails_to_hold_if_it_falls_by_a_tenth_and_beyond_doubt(plain, drawn, figures):
    said = caution(Standing(*plain), Standing(*drawn))
    assert said.partition("(")[2].partition(")")[0] == figures


def test_train_and_eval_say_when_a_score_leans_on_a_guess(cli, monkeypatch):
    shards = "--map", "CollectMineralShards"
    holds = json.loads(cli("eval", "--agent=pretrained", *shards, "--episodes=8", "--json").out)
    assert holds["drawn_rules"]["mean"] == pytest.approx(holds["mean"], rel=0.1)
    assert DOES_NOT_HOLD not in holds["verdict"]

    widen(monkeypatch, "shard_poll", high=400)
    flags = "--init_from=pretrained", "--steps=1", "--envs=8", "--threads=1", "--randomize=off"
    for said in cli("train", *shards, *flags, "--out=a"), cli("eval", "a", "--episodes=8"):
        assert (DOES_NOT_HOLD in said.out, "Train it with --randomize" in said.out) == (True, True)
    assert sc2a2c.evaluate("a", episodes=2, randomize=True).drawn_rules is None


def test_a_replay_keeps_the_rules_that_were_drawn_for_it(cli, monkeypatch):
    sc2a2c.evaluate(agent="scripted", map="corridor", episodes=1, randomize=True, replays=".")
    replay = read_replay(file := Path("corridor-0001.sc2a2c"))
    widen(monkeypatch, "melee_extra", high=2)
    assert json.loads(cli("replay", file, "--json").out)["check"]["diverges_at"] is None

    header = dataclasses.replace(replay.header, guesses=guesses.best_fit())
    file.write_bytes(dataclasses.replace(replay, header=header).to_bytes())
    assert json.loads(cli("replay", file, "--json").out)["check"]["diverges_at"] is not None


def test_a_replay_cannot_bring_a_guess_that_the_rules_are_not_safe_with():
    recorded = guesses.as_recorded({"braking": -1.0, "scan_period": 0.0, "since_removed": 3.0})
    assert recorded.keys() == guesses.best_fit().keys()
    assert (recorded["braking"] > 0, recorded["scan_period"] >= 1) == (True, True)
