"""Trains the networks that read feature layers alone, on one core, and records each run."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from results import print_table, record
from sc2a2c.config.game import MAP_NAMES
from sc2a2c.storage.logger import read_metrics
from user_commands import evaluate, stand_in, train

_EPISODES = 200
_TAUGHT = "--network unet --teacher pretrained --randomize"
_FULLYCONV = "--network fullyconv --res 16 --envs 16 --steps 240k --argument_entropy 0.002"
# FullyConv cannot copy the shipped fighters, whose click depends on the function that they chose.
ATTACKER = "--preset tuned --functions select_army,Attack_screen --late_steps 0 --steps 1M"
ATTACKER += " --exploration 1 --argument_entropy 0.005"

# The means that simonmeister/pysc2-rl-agents published for FullyConv, in the real game.
PYSC2_RL_AGENTS = dict(zip(MAP_NAMES, (26, 97, 45, 65, 68), strict=False))

CASES = {f"unet-{name}": f"--map {name} {_TAUGHT}" for name in MAP_NAMES}
for name in ("CollectMineralShards", "DefeatZerglingsAndBanelings", *MAP_NAMES[-2:]):
    CASES[f"unet-{name}"] += " --teacher_steps 300k"
CASES["unet-MoveToBeacon"] += " --teacher_steps 20k --discount 0.95"
CASES["unet-FindAndDefeatZerglings"] += " --discount 0.998 --trace_decay 0.98"
CASES["unet-DefeatRoaches"] += " --steps 800k --teacher_steps 1M"
CASES |= {
    "fullyconv-MoveToBeacon": f"--map MoveToBeacon {_FULLYCONV} --teacher pretrained"
    " --teacher_steps 20k --lr 1e-3 --discount 0.9",
    **{
        f"fullyconv-{name}": f"--map {name} {_FULLYCONV} --teacher ATTACKER"
        " --teacher_steps 1M --lr 6e-3 --checkpoint_steps 1M"  # few episodes choose a poor best
        for name in ("DefeatRoaches", "DefeatZerglingsAndBanelings")
    },
    "alone-MoveToBeacon": "--map MoveToBeacon --network unet --minutes 3",
    "alone-CollectMineralShards": "--map CollectMineralShards --network unet --minutes 7",
}


def measure(case: str, seed: int, folder: Path) -> tuple[object, ...]:
    run, flags = folder / f"{case}-{seed}", [*CASES[case].split(), f"--seed={seed}", "--threads=1"]
    if "ATTACKER" in flags:
        flags[flags.index("ATTACKER")] = teacher = f"{run}-teacher"
        train(teacher, *flags[:2], *ATTACKER.split(), *flags[-2:])
    train(run, *flags)
    result, last = evaluate(run, seed, _EPISODES), read_metrics(run / "metrics.jsonl")[-1]
    score = f"{result['mean']:,.1f} ± {result['ci95'][1] - result['mean']:.1f}"
    work = {"steps": last["steps"], "seconds": round(last["seconds"])}
    record("runs", run.name, {"case": case, "seed": seed, **work, "score": score})
    return f"`{CASES[case]}`", seed, *work.values(), score


def shipped_rows() -> Iterator[tuple[str, ...]]:
    """Each game plays one episode, since an economy's next gets a new match and a new seed."""
    with stand_in() as environment:
        for name in MAP_NAMES:
            agent = "--agent=pretrained-unet", 1, 4, f"--map={name}", "--envs=4"
            results = evaluate(*agent), evaluate(*agent, "--env=sc2", environment=environment)
            yield name, *(", ".join(map(str, result["scores"])) for result in results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    parser.add_argument("--shipped", action="store_true", help="only play the shipped agents")
    flags = parser.parse_args()
    if unknown := set(flags.cases) - set(CASES):
        parser.error(f"unknown case {unknown.pop()!r}")
    if flags.shipped:
        header = "Shipped `unet`, taught", "Simulator scores", "The same, through pysc2"
        print_table(header, shipped_rows(), "shipped_unets")
        parser.exit()
    with tempfile.TemporaryDirectory() as scratch:
        kept = (flags.keep or Path(scratch)).resolve()
        runs = (measure(case, seed, kept) for case in flags.cases or CASES for seed in flags.seeds)
        print_table(("`run.py train`", "Seed", "Steps", "Seconds", "Simulator score"), runs)
