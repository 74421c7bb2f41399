"""One web page that holds the replay and its player, and fetches nothing."""

import base64
import json
from collections.abc import Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from sc2a2c.envs.spec import SCREEN_WIDTH
from sc2a2c.rendering.layers import describe_layers
from sc2a2c.rendering.painter import axes_of
from sc2a2c.rendering.storyboard import Figure, Storyboard, is_emptier_below, marks_of, screen_frame
from sc2a2c.rendering.style import ARROW, COLOURS, FOG_SHADES, GRID, SIDE_COLOURS, heat_opacity
from sc2a2c.replays.layers import ReadLayer

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_FUNCTIONS_SHOWN = 4


def to_html(
    board: Storyboard, analysis: "Analysis | None", layers: Sequence[ReadLayer] = ()
) -> bytes:
    has_heat = bool(analysis and analysis.heat.any())
    data = board._asdict() | {
        "scenes": [
            scene._asdict() | {"screen": screen_frame(board, step)}
            for step, scene in enumerate(board.scenes)
        ],
        "figureFields": Figure._fields,
        "looks": [look._asdict() for look in board.looks],
        "marks": [mark._asdict() for mark in marks_of(board, has_heat)],
        "walls": np.argwhere(board.walls.T).tolist(),
        "endingIsLow": is_emptier_below(board),
        "colours": COLOURS,
        "sideColours": SIDE_COLOURS,
        "arrow": ARROW,
        "grid": GRID,
        "screenWidth": SCREEN_WIDTH,
        "fog": None if board.fog is None else _planes(np.take(FOG_SHADES, board.fog)),
        "agent": analysis and _describe_agent(analysis),
        "layers": describe_layers(layers),
    }
    # Without a "<", no name can close the element that holds the data.
    text = json.dumps(_rounded(data), separators=(",", ":")).replace("<", "\\u003c")
    page, *scripts = (
        resources.files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "layers.js", "page.js")
    )
    return page.replace("/*SCRIPT*/", "".join(scripts)).replace("/*DATA*/", text).encode()


def _describe_agent(analysis: "Analysis") -> dict[str, Any]:
    levels, steps = axes_of(analysis)
    return {
        "functions": [analysis.likeliest(t, _FUNCTIONS_SHOWN) for t in range(len(analysis.heat))],
        "logProbs": analysis.log_probs.tolist(),
        "values": None if analysis.values is None else analysis.values.tolist(),
        "returns": analysis.returns.tolist(),
        "levels": [f"{level:g}" for level in levels],
        "steps": steps,
        "heat": _planes(np.array([heat_opacity(heat) for heat in analysis.heat])),
        "heatFunctions": analysis.heat_functions,
        "heatOnMinimap": analysis.heat_on_minimap.tolist(),
    }


def _planes(opacities: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode((opacities * 255).astype(np.uint8).tobytes()).decode()
    return {"size": opacities.shape[1], "data": data}


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 3) if np.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return [_rounded(item) for item in value] if isinstance(value, list | tuple) else value
