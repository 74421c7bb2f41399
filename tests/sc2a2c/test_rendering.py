import dataclasses
import html
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageColor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sc2a2c
from sc2a2c.config.schema import MAP_NAMES
from sc2a2c.rendering.movies import to_gif, to_mp4
from sc2a2c.rendering.page import to_html
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import between, storyboard_of
from sc2a2c.replays.file import read_replay

STORED = Path(__file__).parent / "stored/DefeatRoaches-v1.sc2a2c"
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
NASTY = '</script><img src=x onerror="document.title=1">/*DATA*/'
USER = """<script>
const text = (id) => document.getElementById(id).textContent;
const press = (key, more) => document.dispatchEvent(new KeyboardEvent("keydown", { key, ...more }));
const picture = () => document.getElementById("game").toDataURL();
const seen = { title: text("title"), images: document.images.length, steps: [] };
const note = () => seen.steps.push(Number(text("action").split(" ")[1]));
const first = picture();
press("ArrowRight", { shiftKey: true }); press("ArrowLeft"); note();
seen.moved = picture() !== first;
const hot = picture(); press("h"); seen.cooled = picture() !== hot;
Object.assign(seen, { functions: text("functions"), value: text("value") });
press("End"); note(); seen.score = text("score");
const scrubber = document.getElementById("scrubber");
scrubber.value = 3; scrubber.dispatchEvent(new Event("input")); note();
press(" "); seen.button = text("play");
setTimeout(() => {
  tick(); document.getElementById("play").click(); note();
  setTimeout(() => { tick(); note(); document.title = JSON.stringify(seen); }, 1000);
}, 1000);
</script>"""


@pytest.mark.parametrize("map_name", MAP_NAMES)
def test_every_map_renders_in_all_three_formats(map_name):
    sc2a2c.evaluate(agent="random", map=map_name, episodes=1, replays=".")
    board = storyboard_of(read_replay(Path(f"{map_name}-0001.sc2a2c")))
    assert (board.fog is not None) == (map_name == "FindAndDefeatZerglings")
    board = board._replace(scenes=board.scenes[:3])
    assert Image.open(io.BytesIO(to_gif(board, None))).n_frames > 1
    Path("a.mp4").write_bytes(to_mp4(board, None))
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 8
    assert f'"title":"{map_name}"'.encode() in to_html(board, None)


def test_units_are_painted_where_they_stand_and_glide_between_steps():
    board = storyboard_of(read_replay(STORED))
    picture, (left, top, right, _) = Painter(board, 960).paint(0), board.view
    scale = 960 / (right - left)
    for figure in board.scenes[0].figures:
        x, y = (figure.x + 0.2 - left) * scale, (figure.y - 0.15 - top) * scale + 0.06 * 960
        assert picture.getpixel((x, y)) == ImageColor.getrgb(figure.colour)
    start, middle, end = (
        np.array([f[3:5] for f in between(board, *t)]) for t in [(3, 0), (3, 0.5), (4, 0)]
    )
    assert abs(end - start).max() > 0.5
    np.testing.assert_allclose(middle, (start + end) / 2)


def test_shots_are_between_the_sides_and_start_with_the_fight():
    board = storyboard_of(read_replay(STORED))
    colours = {figure.identity: figure.colour for scene in board.scenes for figure in scene.figures}
    shots = {(colours[a], colours[b]) for scene in board.scenes for a, b in scene.shots}
    assert (board.scenes[0].shots, len(shots)) == ([], 2)
    assert all(shooter != target for shooter, target in shots)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_page_plays_in_a_browser_and_names_stay_text(cli, run, tmp_path):
    replay = read_replay(STORED)
    named = dataclasses.replace(replay, header=dataclasses.replace(replay.header, map=NASTY))
    Path("a.sc2a2c").write_bytes(named.to_bytes())
    cli("replay", "a.sc2a2c", "--agent", run, "--render", page := tmp_path / "out" / "a.HTML")
    page.write_bytes(page.read_bytes() + USER.encode())
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update --virtual-time-budget=5000"""
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [
        BROWSER,
        *flags.split(),
        *as_root,
        f"--user-data-dir={tmp_path}/browser",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert (seen["title"], seen["images"]) == (f"{NASTY} (simulator)", 0)
    stepped, ended, scrubbed, played, paused = seen["steps"]
    assert (stepped, ended, scrubbed, played > 3, paused) == (
        9,
        len(replay.rewards),
        3,
        True,
        played,
    )
    assert (seen["moved"], seen["cooled"], seen["button"]) == (True, True, "Pause")
    assert seen["score"] == f"score {replay.header.score}"
    assert ("Move_screen" in seen["functions"], "undefined" in seen["value"]) == (True, False)


def test_training_logs_a_clip_and_a_heat_map_and_learns_the_same(cli, tiny, run, monkeypatch):
    monkeypatch.setattr("sc2a2c.training.periodic_eval._SHARE_OF_TIME", 1e9)
    cli("train", *tiny, "--steps", 1280, "--log_steps", 1280, "--eval_seconds", 1e-9, "--out", "a")
    events = EventAccumulator("a").Reload()
    clip, heat_map = (
        Image.open(io.BytesIO(events.Images(f"eval/{tag}")[0].encoded_image_string))
        for tag in ("clip", "heat_map")
    )
    assert (clip.n_frames > 10, heat_map.format) == (True, "PNG")
    assert events.Scalars("eval/simulator_score")[0].step == 1280
    first, second = (sc2a2c.load(folder).network.state_dict() for folder in ("a", run))
    assert all(first[name].equal(second[name]) for name in first)
