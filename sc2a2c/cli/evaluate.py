"""`run.py eval`."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

from sc2a2c.cli.parsing import OutputFlags, parse
from sc2a2c.evaluation.evaluate import EvalFlags, evaluate
from sc2a2c.factories.environments import label
from sc2a2c.system.console import score_and_wins

_USAGE = (
    "eval RUN_OR_CHECKPOINT | --agent idle|random|scripted|pretrained|generalist --map MAP [flags]"
)


def _defaults(given: Mapping[str, Any]) -> dict[str, str]:
    names = "map", "control", "balance", "race", "difficulty"
    return dict.fromkeys(names, "the checkpoint's") | {"opponent": "the checkpoint's bot, or auto"}


def run(arguments: Sequence[str]) -> int:
    (output, options), paths = parse(arguments, _USAGE, (OutputFlags, EvalFlags), 1, _defaults)
    result = evaluate(paths[0] if paths else None, options)
    if OutputFlags(**output).json:
        print(json.dumps(dataclasses.asdict(result)))
        return 0
    episodes = f"{result.episodes} episode{'s' * (result.episodes > 1)}"
    print(f"{result.agent} on {result.map} ({label(result.env, result.simulated)}), {episodes}")
    if result.taught_by:
        print(f"  teacher       {result.taught_by}")
    print(f"  mean          {result.mean:.2f}")
    if result.ci95:
        print(f"  95% interval  {result.ci95[0]:.2f} to {result.ci95[1]:.2f}")
        print(f"  std           {result.std:.2f}")
        print(f"  range         {result.min} to {result.max}")
    if record := result.record:
        sides = "on each side in turn" if record.swapped_sides else "which has the enemy's side"
        print(f"  against       {record.opponent}, {sides}")
        for name, (low, high) in record.ci95.items():
            count = getattr(record, name)
            share = f"{count / result.episodes:.0%} (95% interval {low:.0%} to {high:.0%})"
            print(f"  {name:14}{count}, {share}")
    elif result.win_rate is not None:
        print(f"  win rate      {result.win_rate:.0%}")
    if drawn := result.drawn_rules:
        print(f"  drawn rules   {score_and_wins(drawn.mean, drawn.win_rate)}")
    for title, prefix in (("an episode", "episode/"), ("score from", "score/")):
        parts = {t.removeprefix(prefix): v for t, v in result.summary.items() if prefix in t}
        if shown := [f"{name.replace('_', ' ')} {v:,.1f}" for name, v in parts.items() if v]:
            print(f"  {title:14}{', '.join(shown)}")
    if result.baselines:
        print("Baselines (simulator)")
        for name, standing in result.baselines.items():
            print(f"  {name:14}{score_and_wins(standing.mean, standing.win_rate)}")
    if result.published:
        print("Published means (real game)")
        for agent, score in result.published.items():
            print(f"  {agent:18}{score:,}")
    for sentence in filter(None, (result.caveat, result.verdict)):
        print(sentence)
    return 0
