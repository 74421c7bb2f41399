"""fidelity.py's tables for SMAC's maps."""

import collections
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import evidence
import recorded_smac as smac
from recorded_steps import ALLIES, Marines, one_step_ahead
from results import record_table

Row = tuple[str, ...]

_COMMAND = "python benchmarks/fidelity.py RECORDINGS --tables smac"
_EPISODES, _POLICY_EPISODES = 512, 256
_SEED = 2026  # the rules were fitted on other seeds
_FEWEST_REAL_EPISODES = 15  # of random play


def map_rows(folder: Path) -> Iterator[Row]:
    """Of every real policy. Steps and losses are of those whose real ones are known."""
    by_map, apart = collections.defaultdict(list), collections.defaultdict(list)
    for name, policy in smac.real_policies(folder).items():
        ours, drawn = (policy.play(_POLICY_EPISODES, _SEED, randomize=on) for on in (False, True))
        by_map[policy.map].append((policy.real, ours, drawn))
        apart[name in evidence.FITTED_POLICIES].append(100 * abs(ours.wins - policy.real.wins))
    for map_name, policies in sorted(by_map.items()):
        wins = (f"{share:.0%}" for share in np.mean(policies, 0)[:, 0])
        others = ["", ""]
        if known := [(real, ours) for real, ours, _ in policies if real.steps > 0]:
            others = [f"{real:.1f}; {ours:.1f}" for real, ours in np.mean(known, 0).T[1:]]
        yield map_name, str(len(policies)), *wins, *others
    for title, points in (("fitted", apart[True]), ("left out", apart[False])):
        figures = f"{np.mean(points):.1f}, at most {max(points):.0f}"
        yield f"Mean points apart, {title}", str(len(points)), "", figures, "", "", ""


def step_rows(folder: Path) -> Iterator[Row]:
    before, real, ours = one_step_ahead(folder, _SEED)

    def fired(after: Marines) -> np.ndarray:
        return after.cooldown > (before.cooldown - smac.STEP_LOOPS).clip(min=0) + 0.01

    def errors(after: Marines) -> Iterator[str]:
        lives = (real.health > 0) & (after.health > 0)
        distance = np.hypot(after.x - real.x, after.y - real.y)
        for side in (ALLIES, ~ALLIES):
            yield f"{distance[lives & side].mean():.3f}"
        for side in (ALLIES, ~ALLIES):
            yield f"{abs(after.health - real.health)[(before.health > 0) & side].mean():.2f}"
        yield f"{abs(after.cooldown - real.cooldown)[lives & ALLIES].mean():.2f}"
        yield f"{(fired(after) != fired(real))[lives & ALLIES].mean():.1%}"

    titles = (
        "An ally's place", "An enemy's place", "An ally's life", "An enemy's life",
        "An ally's cooldown, in loops", "Whether an ally fires",
    )  # fmt: skip
    cooled = before._replace(cooldown=(before.cooldown - smac.STEP_LOOPS).clip(min=0))
    yield from zip(titles, errors(ours), errors(cooled), strict=True)


def heuristic_rows() -> Iterator[Row]:
    errors = []
    for name, real in smac.HEURISTIC.items():
        wins = 100 * smac.play(name, None, _EPISODES, _SEED).won.mean()
        errors.append(abs(wins - real))
        yield name + " (fitted)" * (name in evidence.FITTED_HEURISTIC), f"{real}%", f"{wins:.0f}%"
    yield "Mean points apart", "", f"{np.mean(errors):.1f}, at most {max(errors):.0f}"


def random_rows(folder: Path) -> Iterator[Row]:
    for name, real in sorted(smac.real_random_play(folder).items()):
        if real["episodes"] >= _FEWEST_REAL_EPISODES:
            played = smac.play(name, smac.random_player(_SEED), _EPISODES, _SEED)
            steps = played.steps
            median = real.get("median_steps")
            yield (
                name + " (fitted)" * (name in evidence.FITTED_RANDOM_PLAY),
                str(real["episodes"]),
                f"{real['mean_return']:.2f}; {played.returns.mean():.2f}",
                f"{real['mean_steps']:.1f}; {steps.mean():.1f}",
                f"{median:.0f}; {np.median(steps):.0f}" if median else "",
            )


def print_tables(folder: Path | None) -> None:
    if folder:
        wins = "Real wins", "Simulator", "Drawn rules"
        titles: Row = "Map", "Policies", *wins, "Steps", "Allies lost"
        record_table("smac_maps", titles, map_rows(folder), _COMMAND)
        header = "Mean error after one step", "Simulator", "If nothing happened"
        record_table("smac_steps", header, step_rows(folder), _COMMAND)
        titles = "Random play", "Real episodes", "Return", "Mean steps", "Median steps"
        record_table("smac_random", titles, random_rows(folder), _COMMAND)
    header = "The heuristic's wins", "Real game", "Simulator"
    record_table("smac_players", header, heuristic_rows(), _COMMAND)
