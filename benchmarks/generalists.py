"""Trains a generalist, or scores a shipped one on maps that it has never seen."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from results import print_table, record
from sc2a2c.envs.smac.maps import SMAC_MAPS
from sc2a2c.storage.logger import read_metrics
from scores import HELD_OUT
from user_commands import evaluate, train

# Each stage starts from the weights of the one before.
STAGES = {
    "functions": [
        # Among so many fights it finds neither kiting nor mining, so two fixed maps teach those.
        "--map generated,examples/kiting.toml,examples/economy.toml --width 48 --deal_functions on"
        " --function_entropy 0.02 --learning_rate 6e-3 --steps 4M",
        "--map generated --deal_functions off --envs 256 --learning_rate 3e-3 --steps 11M",
    ],
    "units": [
        "--map generated --width 48 --envs 256 --learning_rate 5e-3 --function_entropy 0.02"
        " --steps 12M",
        # With the longer horizon it dawdles, and SMAC's time limits are short.
        "--map generated --envs 256 --learning_rate 4e-3 --function_entropy 0.01 --discount 0.99"
        " --trace_decay 0.9 --reward_scale 3 --steps 8M",
    ],
}
_QUIET = "--threads=1", "--eval_seconds=0", "--checkpoint_steps=1M"
_EPISODES = 100


def make(control: str, folder: Path) -> None:
    """It goes on after any stages that the folder holds."""
    start, rows = list[str](), []
    for number, flags in enumerate(STAGES[control], 1):
        run = folder / f"{control}-{number}"
        train(
            run,
            f"--control={control}",
            *flags.split(),
            f"--seed={number}",
            "--resume",
            *_QUIET,
            *start,
        )
        start = [f"--init_from={run}"]
        rows.append(read_metrics(run / "metrics.jsonl")[-1])
    work = {name: round(sum(row[name] for row in rows)) for name in ("steps", "seconds")}
    record("runs", f"generalist-{control}", {"case": "generalist", "control": control, **work})


def smac_rows() -> Iterator[tuple[str, ...]]:
    for name in SMAC_MAPS:
        agents = "--agent=scripted", "--agent=generalist"
        wins = (evaluate(agent, 1, _EPISODES, f"--map={name}")["win_rate"] for agent in agents)
        yield name, *(f"{rate:.0%}" for rate in wins)


def function_rows() -> Iterator[tuple[str, ...]]:
    for game in ("CollectMineralShards", "DefeatRoaches", *map(str, HELD_OUT)):
        with tempfile.TemporaryDirectory() as run:
            train(run, f"--map={game}", "--init_from=generalist", "--minutes=1", *_QUIET)
            agents = "--agent=idle", "--agent=generalist", run
            means = [evaluate(agent, 1, _EPISODES, f"--map={game}")["mean"] for agent in agents]
        yield Path(game).stem, *(f"{mean:,.1f}" for mean in means)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("control", choices=("functions", "units"))
    parser.add_argument(
        "--train", type=Path, metavar="FOLDER", help="publish.py --ship takes its last run"
    )
    flags = parser.parse_args()
    if flags.train:
        make(flags.control, flags.train.resolve())
    elif flags.control == "units":
        print_table(("Simulator wins", "The script", "Generalist"), smac_rows(), "generalist_smac")
    else:
        header = "Simulator score", "Idle", "Generalist", "After a minute"
        print_table(header, function_rows(), "generalist_functions")
