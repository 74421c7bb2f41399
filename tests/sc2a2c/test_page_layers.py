"""The page shows the feature layers that an agent read."""

import base64
import dataclasses
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

import sc2a2c
from sc2a2c.agents.policy.policy import PolicyAgent
from sc2a2c.rendering.output import render_replay
from sc2a2c.replays.file import read_replay

STORED = Path(__file__).parent / "stored/DefeatRoaches-v1.sc2a2c"
PAGE = Path("a.html")
NASTY = "</script><img src=x>"
USER = """<script>
layersAreReady.then(() => {
  seek(5);
  const figures = [...document.querySelectorAll("#planes figure")];
  const canvas = figures[0].querySelector("canvas"), size = canvas.width;
  const pixels = canvas.getContext("2d").getImageData(0, 0, size, size).data;
  const lit = [...Array(size * size).keys()].filter((cell) => pixels[4 * cell + 3]);
  const pixel = canvas.clientWidth / size;
  canvas.onpointermove({ offsetX: 5.5 * pixel, offsetY: 2.5 * pixel });
  const seen = { lit, images: document.images.length };
  seen.texts = figures.map((one) => one.textContent);
  seen.summary = document.querySelector("summary").textContent;
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "l" }));
  document.title = JSON.stringify({ ...seen, isOpen: byId("layers").open });
});
</script>"""


def layers_of(page):
    text = re.search('type="application/json">(.*?)</script>', page.read_text("utf-8"))[1]
    return json.loads(text)["layers"]


def values_of(layers):
    """`[T, layers, y, x]`."""
    packed = (base64.b64decode(plane["changes"]) for plane in layers["planes"])
    changes = np.stack([np.frombuffer(zlib.decompress(one), "<u2") for one in packed])
    changes = changes.reshape(len(changes), -1, layers["size"], layers["size"])
    return changes.cumsum(1, np.uint16).swapaxes(0, 1)


def with_layers(replay):
    """As `--env sc2` keeps them. At step t, a marine stands at (t, 2)."""
    steps, size = len(replay.rewards), replay.header.resolution
    screen = np.zeros((steps, 2, size, size), np.int16)
    screen[np.arange(steps), 0, 2, np.arange(steps) % size] = 48
    header = dataclasses.replace(replay.header, screen_layers=["unit_type", NASTY])
    return dataclasses.replace(replay, header=header, screen=screen)


def test_the_page_holds_exactly_what_the_agent_read_as_it_played(monkeypatch):
    read, act = [], PolicyAgent.act

    def noting(self, observation, starts):
        read.append(np.concatenate([observation.screen[0], observation.minimap[0]]))
        return act(self, observation, starts)

    monkeypatch.setattr(PolicyAgent, "act", noting)
    options = {"map": "FindAndDefeatZerglings", "episodes": 1, "device": "cpu"}
    sc2a2c.evaluate(agent="pretrained-unet", render=PAGE, **options)
    layers = layers_of(PAGE)
    np.testing.assert_array_equal(values_of(layers), read[:360])  # the rest had drawn rules
    keys = {(p["where"], p["name"]): [name for *_, name in p["key"]] for p in layers["planes"]}
    assert keys["screen", "unit_type"] == ["Marine", "Zergling"]
    assert keys["minimap", "visibility_map"] == ["seen before", "in sight"]


def test_stored_layers_need_no_agent_and_too_many_are_thinned(monkeypatch):
    render_replay(plain := read_replay(STORED), PAGE)
    assert layers_of(PAGE) is None
    replay = with_layers(plain)
    monkeypatch.setattr("sc2a2c.rendering.layers._MOST_BYTES", replay.screen.nbytes * 2 // 5)
    render_replay(replay, PAGE)
    assert layers_of(PAGE)["stride"] == 3
    np.testing.assert_array_equal(values_of(layers_of(PAGE)), replay.screen[::3])


@pytest.mark.slow
def test_a_browser_shows_the_steps_layers_and_their_names_stay_text(browse):
    render_replay(replay := with_layers(read_replay(STORED)), PAGE)
    seen = browse(PAGE, USER)
    assert seen["lit"] == [2 * replay.header.resolution + 5]
    assert seen["texts"] == ["unit_\u200btype5, 2: 48Marine", f"{NASTY}screenalways 0"]
    assert ("at step 5" in seen["summary"], seen["images"], seen["isOpen"]) == (True, 0, False)
