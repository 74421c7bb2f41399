import dataclasses
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sc2a2c.agents.scripted import SCRIPTS
from sc2a2c.config.schema import MAP_NAMES, Config, preset, read_config_file, resolve
from sc2a2c.envs.sim.interface.cards import MODELLED_FUNCTIONS
from sc2a2c.errors import UserError
from sc2a2c.evaluation.evaluate import EvalOptions

CLEAN = 'map = "MoveToBeacon"\nsteps = 1000000\nfunctions = ["Move_screen"]\n'
DOCS = Path(__file__).parents[2] / "docs"


def read(data):
    Path("config.toml").write_bytes(data)
    return read_config_file(Path("config.toml"))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("1000000", "1e6").encode(),
        CLEAN.replace("1000000", '"1_000_000"').encode(),
    ],
)
def test_ordinary_variations_read_the_same(data):
    assert read(data) == {"map": "MoveToBeacon", "steps": 10**6, "functions": ("Move_screen",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learnin_rate = 1", "Did you mean 'learning_rate'"),
        ("envs = 1\nENVS = 2", "twice"),
        ("envs = 1.5", "whole number"),
        ("envs = true", "whole number"),
        ("discount = nan", "from 0 to 1"),
        ("map = 3", "must be a name"),
        ("steps = ", "not valid TOML"),
        ("a = " + "[" * 9999, "not valid TOML"),
        ("format_version = 7", "upgrade"),
        ("#" * 300_000, "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        read(text.encode())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.binary(max_size=6))
def test_a_mangled_file_reads_or_gets_a_message(place, noise):
    try:
        values = read(CLEAN.encode()[:place] + noise + CLEAN.encode()[place:])
    except UserError as error:
        assert "config.toml" in str(error)
    else:
        assert set(values) <= {"map", "steps", "functions"}


def test_flags_override_the_file_which_overrides_the_preset():
    file = {"map": "MoveToBeacon", "preset": "tuned", "envs": 5, "rollout": 3}
    config = resolve(file, {"envs": 7})
    assert (config.envs, config.rollout) == (7, 3)
    assert config.functions == preset("MoveToBeacon").functions != Config.functions


def test_one_limit_replaces_both():
    config = resolve({"map": "MoveToBeacon"}, {"minutes": 5.0})
    assert (config.steps, config.minutes) == (0, 5)


@pytest.mark.parametrize("network", ["units", "fullyconv", "atari"])
@pytest.mark.parametrize("map_name", MAP_NAMES)
def test_every_map_has_a_preset_and_a_script(map_name, network):
    config = preset(map_name, network)
    assert set(config.functions) < set(MODELLED_FUNCTIONS)
    assert config.steps > 0
    assert resolve(read(config.to_toml().encode())) == config
    assert map_name in SCRIPTS


def test_the_config_in_the_docs_trains(cli):
    text = (DOCS / "commands.md").read_text(encoding="utf-8")
    Path("a.toml").write_text(text.split("```toml")[1].split("```")[0], encoding="utf-8")
    small = ["--map", "MoveToBeacon", "--res", 8, "--envs", 2, "--steps", 1, "--threads", 1]
    small += ["--eval_seconds", 0]
    assert cli("train", "--config", "a.toml", *small).status == 0


def test_the_docs_list_every_setting_and_function():
    commands = (DOCS / "commands.md").read_text(encoding="utf-8")
    for field in dataclasses.fields(Config) + dataclasses.fields(EvalOptions):
        assert f"`{field.name}`" in commands or f"`--{field.name}" in commands
    simulator = (DOCS / "simulator.md").read_text(encoding="utf-8")
    assert [name for name in MODELLED_FUNCTIONS if f"`{name}`" not in simulator] == []


def test_a_config_of_version_1_keeps_the_pointer_and_the_presets_that_it_had():
    old, new = (
        resolve(read(f'format_version = {v}\nmap = "BuildMarines"'.encode())) for v in (1, 2)
    )
    assert (old.pointer, old.algo, old.step_loops, old.stagger) == ("bumps", "a2c", 8, False)
    assert (new.pointer, new.algo, new.stagger) == ("spots", "ppo", True)


@pytest.mark.parametrize("settings", [{"map": "Simple64", "env": "sc2"}, {"network": "custom"}])
def test_candidates_are_the_default_only_where_their_list_is_enough(settings):
    assert resolve({"map": "DefeatRoaches"}, settings).pointer == "bumps"
    assert resolve({"map": "DefeatRoaches", "functions": ("all",)}).pointer == "spots"


def test_a_presets_minibatches_give_way_to_fewer_games():
    assert (
        resolve({"map": "DefeatRoaches", "algo": "ppo", "envs": 2, "rollout": 2}).minibatches == 2
    )
