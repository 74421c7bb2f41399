from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c.cli.parsing import OutputFlags, parse
from sc2a2c.config.options import ALIASES, read_options
from sc2a2c.config.settings import Config
from sc2a2c.envs.names import UnknownNameError
from sc2a2c.errors import UserError
from sc2a2c.storage.config_file import read_config_file


def settings(line):
    return parse(line.split(), "", (Config,))[0][0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--lr 3e-4 --Gamma=.9", {"learning_rate": 3e-4, "discount": 0.9}),
        ("--gae-lambda 1 --vf_coef .5", {"trace_decay": 1, "value_weight": 0.5}),
        ("--step_mul 4 -num_envs 8", {"step_loops": 4, "envs": 8}),
        ("--device GPU", {"device": "cuda"}),
        ("--steps 1M --log_steps 500k", {"steps": 1_000_000, "log_steps": 500_000}),
        ("--steps 1,000,000 --envs 1.5K", {"steps": 1_000_000, "envs": 1500}),
        ("--recurrent on --compile OFF", {"recurrent": True, "compile": False}),
        ("--recurrent=off --compile true", {"recurrent": False, "compile": True}),
        ("--recurrent false --compile", {"recurrent": False, "compile": True}),
        ("--recurrent --no-compile", {"recurrent": True, "compile": False}),
        ("--lr 1 --learning_rate 2", {"learning_rate": 2}),
    ],
)
def test_flags_take_what_people_type(line, expected):
    assert settings(line) == expected


def test_files_and_keywords_take_the_same():
    expected = {"learning_rate": 0.01, "steps": 2_500_000, "device": "cuda", "stagger": False}
    Path("a.toml").write_text('lr = 0.01\nsteps = "2.5M"\ndevice = "gpu"\nstagger = "off"')
    assert read_config_file(Path("a.toml")) == expected
    keywords = {"lr": 0.01, "steps": "2,500,000", "device": "gpu", "stagger": False}
    assert read_options(Config, keywords) == expected
    with pytest.raises(UserError, match="learning_rate is given twice"):
        read_options(Config, {"lr": 1, "learning_rate": 2})


def test_every_alias_names_a_setting_and_hides_none():
    assert set(ALIASES.values()) <= set(Config.of({}).values)
    assert not set(ALIASES) & set(Config.of({}).values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--minutes 5m", "minutes must be a number"),
        ("--lr 1,500", "learning_rate must be a number"),
        ("--steps 1,00", "whole number"),
        ("--steps 0,500", "whole number"),
        ("--steps 1.2345k", "whole number"),
        ("--steps 9e999999M", "whole number"),
        ("--steps k", "whole number"),
        ("--steps --recurrent", "Missing value for --steps"),
        ("--recurrent=maybe", "on or off"),
        ("--norecurrent=on", "takes no value"),
    ],
)
def test_what_could_be_misread_is_refused(line, message):
    with pytest.raises(UserError, match=message):
        settings(line)


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("--gama 1", "discount"),
        ("--mpa x", "map"),
        ("--learning 1", "learning_rate"),
        ("--map roaches", "DefeatRoaches"),
        ("--wd 1", None),
        ("--ent_coef 1", None),
        ("--batch_size 1", None),
        ("--verbose", None),
        ("--algo dqn", None),
    ],
)
def test_a_name_is_suggested_only_when_it_is_close(line, suggestion):
    with pytest.raises((UserError, UnknownNameError)) as caught:
        settings(line)
    assert f"Did you mean {suggestion!r}" in str(caught.value) or not suggestion
    assert ("Did you mean" in str(caught.value)) == bool(suggestion)


def test_a_path_after_a_switch_stays_a_path():
    Path("1").mkdir()
    assert parse(["--json", "1"], "", (OutputFlags,), 2) == ([{"json": True}], [Path("1")])
    assert parse(["--json", "0", "a"], "", (OutputFlags,), 2) == ([{"json": False}], [Path("a")])
    assert parse(["--", "--json"], "", (OutputFlags,), 2) == ([{}], [Path("--json")])


@given(st.integers(0, 10**12))
def test_a_count_reads_the_same_however_it_is_written(count):
    forms = f"{count:,}", f"{count:_}", f"{count // 1000}.{count % 1000:03}k", f"{count}e-6M"
    assert [settings(f"--steps {form}")["steps"] for form in forms] == [count] * 4


@given(st.lists(st.sampled_from(["--lr", "--json", "--", "-", "-5", "---", "off", "", "--=", "1"])))
def test_any_words_parse_or_get_a_message(words):
    try:
        (given_settings, _), _ = parse(words, "", (Config, OutputFlags), 99)
    except (UserError, UnknownNameError):
        return
    assert given_settings in ({}, {"learning_rate": 1})
