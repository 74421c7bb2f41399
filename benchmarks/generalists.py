"""Trains a generalist on generated scenarios alone, or scores the shipped ones on other maps."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from results import print_table, record
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.envs.smac.maps import SMAC_MAPS
from sc2a2c.storage.logger import read_metrics
from user_commands import evaluate, train

RECIPES = {
    "units": "--width 48 --envs 256 --learning_rate 5e-3 --function_entropy 0.02 --steps 12M",
}
_EPISODES = 200


def make(control: str, run: Path) -> None:
    flags = "--map=generated", f"--control={control}", *RECIPES[control].split()
    train(run, *flags, "--seed=1", "--threads=1", "--eval_seconds=0", "--checkpoint_steps=1M")
    last = read_metrics(run / "metrics.jsonl")[-1]
    work = {"steps": last["steps"], "seconds": round(last["seconds"])}
    record("runs", f"generalist-{control}", {"case": "generalist", "control": control, **work})


def smac_rows() -> Iterator[tuple[str, ...]]:
    for name in SMAC_MAPS:
        agents = "--agent=scripted", "--agent=generalist"
        wins = (evaluate(agent, 1, _EPISODES, f"--map={name}")["win_rate"] for agent in agents)
        yield name, *(f"{rate:.0%}" for rate in wins)


def mini_game_rows() -> Iterator[tuple[str, ...]]:
    for name in MAP_NAMES:
        agents = "--agent=random", "--agent=generalist"
        means = (evaluate(agent, 1, _EPISODES // 2, f"--map={name}")["mean"] for agent in agents)
        yield name, *(f"{mean:,.1f}" for mean in means)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("control", choices=("functions", "units"))
    parser.add_argument("--train", type=Path, metavar="RUN", help="for publish.py --ship RUN")
    flags = parser.parse_args()
    if flags.train:
        make(flags.control, flags.train.resolve())
    elif flags.control == "units":
        print_table(("Simulator wins", "The script", "Generalist"), smac_rows(), "generalist_smac")
    else:
        header = "Simulator score", "Random", "Generalist"
        print_table(header, mini_game_rows(), "generalist_mini_games")
