"""One web page that holds the replay and its player, and fetches nothing."""

import base64
import json
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from sc2a2c.envs.spec import SCREEN_WIDTH
from sc2a2c.rendering.storyboard import Figure, Storyboard
from sc2a2c.rendering.style import COLOURS, FOG_SHADES

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_FUNCTIONS_SHOWN = 6
_MOST_HEAT_CELLS = 64


def to_html(board: Storyboard, analysis: "Analysis | None") -> bytes:
    data = board._asdict() | {
        "scenes": [scene._asdict() for scene in board.scenes],
        "figureFields": Figure._fields,
        "colours": COLOURS,
        "screenWidth": SCREEN_WIDTH,
        "fog": None if board.fog is None else _planes(np.take(FOG_SHADES, board.fog)),
        "agent": analysis and _describe_agent(analysis),
    }
    # Without a "<", no name can close the element that holds the data.
    text = json.dumps(_rounded(data), separators=(",", ":")).replace("<", "\\u003c")
    page, script = (
        resources.files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.js")
    )
    return page.replace("/*SCRIPT*/", script).replace("/*DATA*/", text).encode()


def _describe_agent(analysis: "Analysis") -> dict[str, Any]:
    likeliest = np.argsort(-analysis.function_probs, 1)[:, :_FUNCTIONS_SHOWN]
    block = -(-analysis.heat.shape[1] // _MOST_HEAT_CELLS)
    cuts = np.arange(0, analysis.heat.shape[1], block)
    heat = np.add.reduceat(np.add.reduceat(analysis.heat, cuts, 1), cuts, 2)
    return {
        "functions": [
            [(analysis.function_names[f], float(probs[f])) for f in shown if probs[f] > 0]
            for probs, shown in zip(analysis.function_probs, likeliest, strict=True)
        ],
        "logProbs": analysis.log_probs.tolist(),
        "values": None if analysis.values is None else analysis.values.tolist(),
        "returns": analysis.returns.tolist(),
        "heat": _planes(0.75 * np.sqrt(heat / heat.max((1, 2), keepdims=True).clip(1e-30))),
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
