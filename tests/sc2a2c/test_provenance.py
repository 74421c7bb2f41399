"""Whatever changes what a run learns is recorded and compared, and no record is erased."""

import csv
import functools
import shutil
from pathlib import Path

import pytest

import sc2a2c
from sc2a2c.config.digests import code_digest
from sc2a2c.storage.run_folder import RunFolder
from tests.sc2a2c.test_training import same_weights

SMALL = {"envs": 2, "steps": 32, "step_loops": 192, "eval_seconds": 0, "anneal_steps": 0}
SMALL |= {"rollout": 8, "minibatches": 1}
SCENARIO = """seconds = 2
[[units]]
side = "own"
type = "Marine"
at = [2, 2]
[score]
pickup = 100
"""


def train(name, **settings):
    return sc2a2c.train("MoveToBeacon", out=f"runs/{name}", **SMALL | settings)


def groups():
    return [[Path(run).name for run in group.runs] for group in sc2a2c.compare("runs", episodes=1)]


def test_runs_are_seeds_of_each_other_only_if_they_began_with_the_same_weights():
    first, second = train("a"), train("b", seed=1)
    train("c", init_from=first)
    train("d", init_from=shutil.copy(RunFolder(first.path).best, "moved.pt"), seed=1)
    train("e", init_from=second)
    train("c", resume=True)
    assert groups() == [["a", "b"], ["c", "d"], ["e"]]
    assert "init_from=MoveToBeacon@32#" in sc2a2c.compare("runs/c", episodes=1)[0].name


def test_going_on_from_other_first_weights_is_refused(cli):
    first, second = train("a"), train("b", seed=1)
    train("sweep/seed=1", init_from=first, seed=1)
    train("sweep/seed=1", init_from=shutil.copytree(first, "moved"), seed=1, resume=True)
    with pytest.raises(sc2a2c.UserError, match="has had MoveToBeacon@32"):
        train("sweep/seed=1", init_from=second, seed=1, resume=True)
    with pytest.raises(sc2a2c.UserError, match="has had none"):
        train("a", init_from=second, resume=True)
    flags = [f"--{name}={value}" for name, value in SMALL.items()]
    result = cli("sweep", "--map=MoveToBeacon", *flags, "--vary=seed=1", "--out=runs/sweep")
    assert (result.status, "with init_from = MoveToBeacon@32" in result.err) == (1, True)


def fight(out, **settings):
    return sc2a2c.train("3m", out=out, envs=2, steps=16, rollout=8, eval_seconds=0, **settings)


def replace_the_agent(seed):
    shutil.rmtree("agent", ignore_errors=True)
    fight("agent", seed=seed)


@pytest.mark.parametrize("role", ["init_from", "opponent", "teacher"])
def test_a_config_repeats_its_run_after_the_agent_that_it_names_has_changed(role):
    replace_the_agent(1)
    fight("first", **{role: "agent"})
    replace_the_agent(2)
    sc2a2c.train(config="first/config.toml", out="again")
    sc2a2c.train(config="first/config.toml", out="other", **{role: "agent"})
    assert (same_weights("first", "again"), same_weights("first", "other")) == (True, False)

    alone = Path(shutil.copy("first/config.toml", "alone.toml"))
    with pytest.raises(sc2a2c.UserError, match=f"{role} = 'agent' stood for the weights 3m@16#"):
        sc2a2c.train(config=alone, out="refused")
    alone.write_text(alone.read_text().replace(f'{role} = "agent"', f'{role} = "./agent"'))
    assert same_weights(sc2a2c.train(config=alone, out="edited").path, "other")


@pytest.mark.parametrize("lost", [["checkpoints"], ["checkpoints", "init_from.pt"]])
def test_a_run_that_has_no_checkpoint_yet_resumes_from_its_first_weights(lost):
    fight("whole", init_from="generalist")
    shutil.copytree("whole", "broken", ignore=lambda *_: [*lost, "metrics.jsonl"])
    sc2a2c.train(out="broken", resume=True)
    assert same_weights("whole", "broken")


def test_a_config_on_another_map_takes_that_maps_shipped_teacher():
    first = train("a", teacher="pretrained")
    moved = sc2a2c.train("CollectMineralShards", config=first.path / "config.toml")
    assert RunFolder(moved.path).peek().provenance.taught_by.startswith("CollectMineralShards@")


@pytest.mark.parametrize("role", ["opponent", "teacher"])
def test_compare_knows_other_agents_by_their_weights(role):
    replace_the_agent(1)
    fight("runs/a", **{role: "agent"})
    fight("runs/b", seed=1, **{role: shutil.copytree("agent", "moved")})
    replace_the_agent(2)
    fight("runs/c", seed=2, **{role: "agent"})
    assert groups() == [["a", "b"], ["c"]]
    assert sc2a2c.train(out="runs/a", resume=True, steps=32, **{role: "moved"}).steps == 32


def test_a_setting_that_was_changed_on_the_way_sets_a_run_apart():
    for name in "ab":
        train(name, steps=16, lr=0.5)
    train("c", steps=16, lr=0.001, log_steps=7)
    config = Path("runs/b/config.toml")
    config.write_text(config.read_text().replace("learning_rate = 0.5", "learning_rate = 0.001"))
    train("a", resume=True, lr=0.001)
    train("b", resume=True)
    train("c", resume=True, log_steps=9)
    train("d", lr=0.001)
    assert groups() == [["a", "b"], ["c", "d"]]
    assert RunFolder(Path("runs/a")).peek().provenance.changes == ("learning_rate:0.5@16",)


def test_other_code_of_the_same_name_and_other_rules_set_a_run_apart(monkeypatch):
    for name, weight in zip("abc", (1, 1, 2), strict=True):
        train(name, reward=lambda step, weight=weight: weight * step.reward)
    monkeypatch.setattr("sc2a2c.training.provenance.SOURCE_HASH", "other")
    train("d", reward=lambda step, weight=1: weight * step.reward)
    assert groups() == [["a", "b"], ["c"], ["d"]]


MODULE = """
WEIGHT = 0.5
calls = []
def helper(x): return x + 1
def reward(step): calls.append(step); return WEIGHT * helper(step)
class Base:
    size = 3
class Net(Base):
    def __call__(self, x): return [helper(y) * 7 for y in x]
"""


@pytest.mark.parametrize(
    ("code", "old", "new", "differs"),
    [
        ("reward", "0.5", "0.25", True),
        ("reward", "x + 1", "x - 1", True),
        ("reward", "calls = []", "# a comment\n\ncalls = [1]", False),
        ("reward", "size = 3", "size = 4", False),
        ("Net", "size = 3", "size = 4", True),
        ("Net", "x + 1", "x - 1", True),
        ("Net()", "* 7", "* 8", True),
        ("partial(helper, x=WEIGHT)", "0.5", "0.25", True),
    ],
)
def test_a_digest_follows_what_code_does(code, old, new, differs):
    def digest(source):
        exec(
            f"{source}\nfound = {code}", names := {"__name__": "own", "partial": functools.partial}
        )
        return code_digest(names["found"])

    assert (digest(MODULE) != digest(MODULE.replace(old, new))) == differs


@pytest.mark.parametrize("moved", ["*.pt", "step-*1280.pt"])
def test_resuming_without_the_checkpoints_loses_no_metrics(cli, run, moved):
    before = (run / "metrics.jsonl").read_text().splitlines()
    for path in list((run / "checkpoints").glob(moved)):
        path.unlink()
    assert "to metrics.jsonl.undone" in cli("train", "--resume", "--out", run, "--steps=1056").err
    assert {*before} < {line for p in run.glob("metrics*") for line in p.read_text().splitlines()}


def test_an_edit_of_a_runs_scenario_is_refused_unless_it_means_the_same():
    Path("m.toml").write_text(SCENARIO)
    run = RunFolder(sc2a2c.train("m.toml", **SMALL).path)
    text = run.config.read_text()
    run.config.write_text(edited := text.replace("pickup = 100", "pickup = 1"))
    with pytest.raises(sc2a2c.UserError, match="has been edited"):
        sc2a2c.train(out=run.path, resume=True, steps=64)
    assert run.config.read_text() == edited
    run.config.write_text(text.replace("pickup = 100", "pickup = 100.0  # each"))
    assert sc2a2c.train(out=run.path, resume=True, steps=64).steps == 64


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)"])
def test_a_name_reaches_a_spreadsheet_as_text(name):
    Path("m.toml").write_text(f'name = "{name}"\n{SCENARIO}')
    sc2a2c.compare(sc2a2c.train("m.toml", **SMALL), episodes=1, csv="out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["map"], row["name"]) == (f"'{name}.toml", f"'{name} a2c units")
