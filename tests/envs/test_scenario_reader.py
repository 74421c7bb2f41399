import codecs
import re
import tomllib
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c.envs.scenario import SHIPPED, read_scenario, shipped_scenario
from sc2a2c.envs.scenario.reader import parse_scenario
from sc2a2c.envs.scenario.schema import ScenarioError, Score
from sc2a2c.envs.sim.units.kinds import KIND_NAMES, MARINE, ZERGLING
from sc2a2c.envs.spec import ENEMY, OWN

ROOT = Path(__file__).parents[2]
AMBUSH = (ROOT / "examples" / "ambush.toml").read_text()
WALLED = 'terrain = ["....", ".##.", ".##.", "...."]\n[[units]]\nside = "own"\ntype = "Marine"\n'


def test_a_file_gives_what_it_declares():
    scenario = parse_scenario(AMBUSH, "ambush")
    assert (scenario.seconds, scenario.size, scenario.can_be_won) == (60, (22, 16), True)
    assert [(g.side, g.kind, g.number, g.area, g.attack) for g in scenario.groups] == [
        (OWN, MARINE, 5, (4, 8, 4, 8), None),
        (ENEMY, ZERGLING, 8, (16, 2, 20, 14), (4, 8, 4, 8)),
    ]
    assert scenario.score == Score(kill=5, loss=-1, win=20)


def test_the_top_row_of_terrain_comes_first():
    text = WALLED.replace('["....", ".##.", ".##."', '["#...", "....", "...."') + "at = [2, 1]"
    assert parse_scenario(text, "corner").walkable[[3, 0], 0].tolist() == [False, True]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + AMBUSH.replace("\n", "\r\n").encode(),
        AMBUSH.replace("\n", "\r\n").encode("utf-16"),
        AMBUSH.upper().encode(),
    ],
    ids=["notepad", "powershell", "capitals"],
)
def test_ordinary_variations_read_the_same(tmp_path, saved):
    (path := tmp_path / "mon éssai.TOML").write_bytes(saved)
    assert read_scenario(path) == parse_scenario(AMBUSH, "mon éssai")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seconds", "secnds", "Did you mean 'seconds'"),
        ("seconds = 60", "seconds = nan", "seconds must be a number from 1 to 3,600"),
        ('"Zergling"', '"Zergeling"', "units entry 2: .* Did you mean 'Zergling'"),
        ('"Zergling"', '"Dragon"', "The choices are .*Marine.*Zergling"),
        ("count = 5", "count = true", r"entry 1 \(Marine\): count must be a whole number"),
        ("count = 8", "count = 296", r"entry 2 \(Zergling\): .* limit of 300 units"),
        ("count = 8", "count = 200", r"entry 2 \(Zergling\): count = 200 cannot fit"),
        ("at = [4, 8]", "at = [4, 17]", r"entry 1 \(Marine\): at = \[4, 17\] is outside the map"),
        ("at = [4, 8]", "", "give either at"),
        ("[16, 2, 20, 14]", "[20, 2, 16, 14]", "in the order"),
        ("[22, 16]", "[65, 16]", "from 4 to 64"),
        ('"own"', '"enemy"', "no own unit"),
        ("win = 20", "trained = { Roach = 1 }", "trained or built"),
        ("seconds = 60", "format_version = 2", "upgrade sc2a2c"),
        ("seconds = 60", "seconds =", "line 2"),
    ],
)
def test_a_mistake_is_named_with_its_entry(old, new, message):
    with pytest.raises(ScenarioError, match=message):
        parse_scenario(AMBUSH.replace(old, new), "ambush")


def test_a_place_in_a_wall_is_refused():
    with pytest.raises(ScenarioError, match=r"entry 1 \(Marine\): at = \[2, 2\] is in a wall"):
        parse_scenario(WALLED + "at = [2, 2]", "walled")


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    (path := tmp_path / "big.toml").write_text(AMBUSH + "#" * 2**18)
    with pytest.raises(ScenarioError, match="256"):
        read_scenario(path)


values = st.recursive(
    st.one_of(
        st.integers(-5, 70),
        st.floats(),
        st.booleans(),
        st.dates(),
        st.text(max_size=4),
        st.sampled_from([*KIND_NAMES, "own", "neutral", "nearest", "..#.", 10**18]),
    ),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)
PLACES = [("", key) for key in ("seconds", "size", "terrain", "units", "score", "name", "fog")]
PLACES += [("units", key) for key in ("side", "type", "count", "at", "within", "attack", "speed")]
PLACES += [("score", "kill"), ("score", "trained")]


@pytest.mark.parametrize(("section", "key"), PLACES)
@given(value=values)
def test_any_value_is_read_or_refused_with_a_short_message(section, key, value):
    table = tomllib.loads(AMBUSH)
    {"": table, "units": table["units"][1], "score": table["score"]}[section][key] = value
    try:
        scenario = parse_scenario(tomli_w.dumps(table), "ambush")
    except ScenarioError as error:
        assert re.fullmatch("the scenario 'ambush'.{5,500}", str(error), re.DOTALL)
    else:
        width, height = scenario.size
        for left, bottom, right, top in (group.area for group in scenario.groups):
            assert 0 <= left <= right <= width <= 64
            assert 0 <= bottom <= top <= height <= 64


def test_smacs_maps_have_the_units_that_their_names_count():
    letters = {"m": "Marine", "s": "Stalker", "z": "Zealot", "c": "Colossus", "h": "Hydralisk"}
    letters |= {"zg": "Zergling", "sc": "SpineCrawler"}
    counted = [name for name in SHIPPED if re.fullmatch(r"(\d+[a-z]+)+(_vs_.*)?", name)]
    assert len(counted) == 18
    for name in counted:
        own, _, enemy = name.partition("_vs_")
        for side, code in ((OWN, own), (ENEMY, enemy or own)):
            groups = [group for group in shipped_scenario(name).groups if group.side == side]
            found = sorted(KIND_NAMES[group.kind] for group in groups for _ in range(group.number))
            pairs = re.findall(r"(\d+)([a-z]+)", code)
            assert found == sorted(letters[kind] for n, kind in pairs for _ in range(int(n)))


def test_the_docs_name_every_type_and_show_the_example():
    page = (ROOT / "docs" / "scenarios.md").read_text("utf-8")
    assert [name for name in KIND_NAMES if f"`{name}`" not in page] == []
    shown = page.split("```toml")[1].split("```")[0]
    assert parse_scenario(shown, "ambush") == parse_scenario(AMBUSH, "ambush")
