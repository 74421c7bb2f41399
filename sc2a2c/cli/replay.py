"""`run.py replay`."""

import collections
import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sc2a2c.cli.game_replay import printable, report_game_replay
from sc2a2c.cli.parsing import OutputFlags, optional_path, parse
from sc2a2c.config.options import option
from sc2a2c.envs.sim.jit import announcing_compilation
from sc2a2c.envs.tables import FUNCTION_IDS
from sc2a2c.errors import UserError
from sc2a2c.pretrained import pretrained_path
from sc2a2c.rendering.movies import to_gif, to_mp4
from sc2a2c.rendering.page import to_html
from sc2a2c.rendering.storyboard import storyboard_of
from sc2a2c.replays.file import SUFFIX, Replay, has_our_signature, read_replay
from sc2a2c.replays.simulation import Check, check
from sc2a2c.system.console import notify
from sc2a2c.system.files import write_output
from sc2a2c.training.environments import announce_compilation, label

if TYPE_CHECKING:
    from sc2a2c.replays.analysis import Analysis

_FORMATS = (".gif", ".mp4", ".html")


@dataclasses.dataclass(frozen=True)
class ReplayFlags(OutputFlags):
    agent: str = option("", "A run or checkpoint whose policy judges the game, or pretrained.")
    render: str = option("", "Draw the game into this .gif, .mp4 or .html file.")


def run(arguments: Sequence[str]) -> int:
    (given,), paths = parse(arguments, "replay FILE [flags]", (ReplayFlags,), most_paths=1)
    flags = ReplayFlags(**given)
    agent, picture = optional_path(flags.agent), optional_path(flags.render)
    if not paths:
        raise UserError(
            f"say which replay to read, as in: replay replays/MoveToBeacon-0001{SUFFIX}"
        )
    if picture and picture.suffix.lower() not in _FORMATS:
        raise UserError(f"--render takes a name that ends in {', '.join(_FORMATS)}")
    if not has_our_signature(paths[0]) and paths[0].suffix.lower() != SUFFIX:
        report_game_replay(paths[0], flags.json, wants_pictures=bool(agent or picture))
        return 0

    replay = read_replay(paths[0])
    with announcing_compilation(announce_compilation):
        checked = check(replay)
    analysis = _analyse(replay, agent, checked) if agent else None
    report = _report(replay, checked, analysis)
    print(json.dumps(report) if flags.json else _as_text(report, checked), flush=True)
    if picture:
        write_output(picture, _render(replay, analysis, picture.suffix.lower()))
        notify(f"Wrote {picture}")
    return int(
        checked is not None and checked.diverges_at is not None and not checked.rules_changed
    )


def _analyse(replay: Replay, source: Path, checked: Check | None) -> "Analysis":
    from sc2a2c.replays.analysis import analyse  # only now, as torch is slow to load
    from sc2a2c.storage.load import read_trained

    if str(source).lower() == "pretrained" and not source.exists():
        source = pretrained_path(replay.header.map)
    trained = read_trained(source, "cpu")
    can_simulate = checked is not None and checked.diverges_at is None
    return analyse(replay, trained.policy, trained.checkpoint.config, can_simulate)


def _render(replay: Replay, analysis: "Analysis | None", suffix: str) -> bytes:
    board = storyboard_of(replay)
    if suffix == ".html":
        return to_html(board, analysis)
    return (to_gif if suffix == ".gif" else to_mp4)(board, analysis.heat if analysis else None)


def _report(replay: Replay, checked: Check | None, analysis: "Analysis | None") -> dict[str, Any]:
    header, names = replay.header, list(FUNCTION_IDS)
    report = {name: getattr(header, name) for name in ("map", "env", "simulated", "seed", "score")}
    calls = collections.Counter(names[function] for function in replay.actions[:, 0])
    report |= {
        "played_by": header.agent,
        "steps": calls.total(),
        "actions": dict(calls.most_common()),
    }
    report["check"] = checked and dataclasses.asdict(checked)
    if analysis:
        report["agent"] = {
            "log_probs": [p if np.isfinite(p) else None for p in analysis.log_probs.tolist()],
            "values": None if analysis.values is None else analysis.values.tolist(),
            "returns": analysis.returns.tolist(),
        }
    return report


def _as_text(report: dict[str, Any], checked: Check | None) -> str:
    steps, source = report["steps"], label(report["env"], report["simulated"])
    mix = ", ".join(f"{name} {count / steps:.0%}" for name, count in report["actions"].items())
    lines = [
        f"{printable(report['played_by'])} on {printable(report['map'])} ({source})",
        f"  score    {report['score']}, in {steps:,} steps",
        f"  actions  {mix}",
    ]
    if checked:
        lines.append(f"  check    {_verdict(checked)}")
    if judged := report.get("agent"):
        lines += _judgement(**judged)
    return "\n".join(lines)


def _verdict(checked: Check) -> str:
    if checked.diverges_at is None:
        return "the simulator plays it the same"
    cause = "the file has been edited, or this processor rounds differently"
    if checked.rules_changed:
        cause = "the simulator's rules have changed since it was recorded"
    return f"it diverges at step {checked.diverges_at}: {cause}"


def _judgement(
    log_probs: list[float | None], values: list[float] | None, returns: list[float]
) -> list[str]:
    possible = {step: p for step, p in enumerate(log_probs) if p is not None}
    lines = []
    if possible:
        least = min(possible, key=possible.__getitem__)
        lines.append(
            f"  policy   mean log-probability {np.mean([*possible.values()]):.2f}; the least is"
            f" {possible[least]:.2f}, at step {least}"
        )
    if impossible := len(log_probs) - len(possible):
        lines.append(f"  policy   it lacks the function of {impossible} actions")
    if values:
        error = np.sqrt(np.mean(np.square(np.subtract(values, returns))))
        lines.append(
            f"  critic   mean value {np.mean(values):.2f} against a return of"
            f" {np.mean(returns):.2f}; RMS error {error:.2f}"
        )
    return lines
