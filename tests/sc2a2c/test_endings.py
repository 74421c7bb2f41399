"""A replay names its players, and its last frame says who won."""

import dataclasses
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

import sc2a2c
from sc2a2c.envs.spec import OWN, UNIT
from sc2a2c.rendering.movies import to_gif
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.players import ending_of, players_of
from sc2a2c.rendering.storyboard import is_emptier_below, storyboard_of
from sc2a2c.replays.episode_log import EpisodeLog, check
from sc2a2c.replays.file import read_replay, short_name
from sc2a2c.replays.outcome import outcome_of

STORED = Path(__file__).parent / "stored"
BUILT_IN, MEDIVAC = "the built-in enemy", 54


def fight(own, enemy, seconds=20, more=""):
    """So many marines on each side, in range of each other."""
    groups = (
        f'{{side = "{side}", type = "Marine", count = {count}, at = [{x}, 6]}}'
        for side, count, x in (("own", own, 6), ("enemy", enemy, 10))
    )
    text = f"size = [16, 12]\nseconds = {seconds}\nunits = [{', '.join(groups)}]\n{more}"
    Path("fight.toml").write_text(text)
    return "fight.toml"


def played(game_map, agent="scripted", episodes=1, **options):
    result = sc2a2c.evaluate(agent=agent, map=game_map, episodes=episodes, replays="a", **options)
    return result, [read_replay(path) for path in sorted(Path("a").glob("*.sc2a2c"))]


def without_its_outcome(replay):
    return dataclasses.replace(replay, header=dataclasses.replace(replay.header, outcome=""))


@pytest.mark.parametrize("control", ["functions", "units"])
@pytest.mark.parametrize("opponent", ["auto", "scripted"])
@pytest.mark.parametrize(
    ("armies", "outcome", "headline"),
    [
        ((4, 1), "win", "Blue wins"),
        ((1, 4), "loss", "Red wins"),
        ((3, 3, 1), "time_limit", "is up"),
    ],
)
def test_every_kind_of_game_ends_with_its_outcome(control, opponent, armies, outcome, headline):
    _, (replay,) = played(fight(*armies), control=control, opponent=opponent)
    assert replay.header.outcome == outcome_of(without_its_outcome(replay)) == outcome
    assert headline in ending_of(replay).headline
    names = [player.name for player in players_of(replay)]
    assert names == ["scripted", BUILT_IN if opponent == "auto" else opponent]


def test_the_winner_is_the_one_that_eval_counts_on_either_side():
    result, replays = played(fight(3, 3), "random", 2, control="units", opponent="scripted")
    assert ([one.header.swapped for one in replays], result.record.losses) == ([False, True], 2)
    assert [ending_of(one).detail for one in replays] == ["scripted beat random"] * 2


def test_it_is_a_draw_if_both_lose_at_once_and_an_agent_is_its_own_opponent_by_name():
    path = Path(fight(1, 1))
    own, enemy, rest = path.read_text().split("Marine")
    path.write_text(f"{own}Baneling{enemy}Zergling{rest}")
    result, (replay,) = played(path, control="units", opponent="self")
    assert (result.record.draws, ending_of(replay).headline) == (1, "Draw")
    assert outcome_of(without_its_outcome(replay)) == "draw"
    assert replay.header.opponent == "scripted"  # and not "self", which may be a run's name


def test_a_goal_is_a_win_that_the_frames_of_an_older_file_cannot_show(cli):
    _, (replay,) = played(fight(4, 4, 1, more="[goal]\nsurvive = true"))
    older = without_its_outcome(replay)
    assert (replay.header.outcome, outcome_of(older)) == ("win", "")
    assert "too old" in ending_of(older).detail
    Path("old.sc2a2c").write_bytes(older.to_bytes())
    assert json.loads(cli("replay", "old.sc2a2c", "--json").out)["outcome"] == "win"  # played again


def test_in_an_older_file_healers_alone_have_lost_unless_time_ran_out():
    replay = read_replay(STORED / "DefeatRoaches-v2.sc2a2c")
    units = replay.frames.units.copy()
    units[-1, [UNIT.unit_type, UNIT.alliance]] = MEDIVAC, OWN
    early = dataclasses.replace(replay, frames=replay.frames._replace(units=units))
    late = dataclasses.replace(early, clock=np.linspace(0, 1, len(replay.clock), endpoint=False))
    assert (outcome_of(early), outcome_of(late)) == ("loss", "time_limit")


def test_an_edited_outcome_is_noticed_and_a_clip_has_no_winner():
    _, (replay,) = played(fight(1, 4))
    edited = dataclasses.replace(replay, header=dataclasses.replace(replay.header, outcome="win"))
    assert check(edited).diverges_at == len(replay.rewards)
    assert ending_of(EpisodeLog.of(replay).replay(2)).headline == "No winner yet"


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("DefeatRoaches-v1", "loss"),
        ("DefeatRoaches-v2", "loss"),
        ("MoveToBeacon-v1-sc2", "time_limit"),
        ("3m-v3", "win"),
        ("3m-v4", "win"),
        ("3m-v5", "win"),
    ],
)
def test_a_stored_replay_says_how_it_ended(name, outcome):
    assert outcome_of(read_replay(STORED / f"{name}.sc2a2c")) == outcome


def test_pictures_name_the_players_and_only_the_last_one_the_winner(monkeypatch):
    board = storyboard_of(read_replay(STORED / "3m-v5.sc2a2c"))
    gif = Image.open(io.BytesIO(to_gif(board, None, 320, 5)))
    gif.seek(gif.n_frames - 1)
    edge = np.asarray(gif.convert("RGB"), int)[19, 60:160] - ImageColor.getrgb(board.ending.colour)
    assert (gif.info["duration"], abs(edge).max() < 20) == (2000, True)

    written = []
    monkeypatch.setattr(ImageDraw.ImageDraw, "text", lambda *given, **_: written.append(given[2]))
    (painter := Painter(board)).paint(len(board.scenes) - 2)
    assert {"generalist", "scripted", "Blue wins"} & set(written) == {"generalist", "scripted"}
    painter.paint(len(board.scenes) - 1)
    assert written[-2:] == ["Blue wins", "generalist beat scripted"]


def test_the_ending_moves_out_of_the_survivors_way():
    board = storyboard_of(read_replay(STORED / "3m-v5.sc2a2c"))
    last, sides = board.scenes[-1], []
    for edge in board.view[1::2]:
        board.scenes[-1] = last._replace(figures=[f._replace(y=edge) for f in last.figures])
        sides.append(is_emptier_below(board))
    assert sides == [True, False]


def test_a_run_that_is_given_as_a_dot_has_its_folders_name(tmp_path):
    assert short_name(".") == tmp_path.name
