"""fidelity.py's tables for SMAC's maps."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import recorded_smac as smac
from recorded_steps import ALLIES, Marines, one_step_ahead
from results import record_table
from tables import mean_of

Row = tuple[str, ...]

_COMMAND = "python benchmarks/fidelity.py RECORDINGS --tables smac"
_EPISODES = 512
_SEED = 2026  # the rules were fitted on other seeds
_POLICIES = ("8m_qmix", "8m_relaxed", "2s3z_qmix", "2s3z_relaxed", "2c_vs_64zg_qmix")
# Wins in per cent on the 14 standard maps, from the SMAC paper.
_HEURISTIC = {
    "2s_vs_1sc": 0, "2s3z": 90, "3s5z": 42, "1c3s5z": 81, "10m_vs_11m": 12, "2c_vs_64zg": 0,
    "bane_vs_bane": 43, "5m_vs_6m": 0, "3s_vs_5z": 0, "3s5z_vs_3s6z": 0, "6h_vs_8z": 0,
    "27m_vs_30m": 0, "MMM2": 0, "corridor": 0,
}  # fmt: skip
# The return and the steps in the first episodes of public training logs.
_RANDOM = {
    "8m": ("1.89 ± 0.12", 34),
    "2s3z": ("3.86 ± 0.24", 52),
    "5m_vs_6m": ("1.39 ± 0.37", 33),
    "2c_vs_64zg": ("8.6", 32),
}


def policy_rows(folder: Path) -> Iterator[Row]:
    for name in _POLICIES:
        policy = smac.RecordedPolicy(folder / f"smac/policies/{name}.npz")
        ours = smac.play(name.rpartition("_")[0], policy, _EPISODES, _SEED)
        yield name, "Real game", *_cells(smac.real_outcomes(folder, name)), ""
        yield "", "Simulator", *_cells(ours.outcomes), f"{ours.stalled:.1%}"


def _cells(outcomes: smac.Outcomes) -> Row:
    won, *others = outcomes
    return f"{won.mean():.0%}", *map(mean_of, others)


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


def simple_player_rows() -> Iterator[Row]:
    errors = []
    for name, real in _HEURISTIC.items():
        wins = 100 * smac.play(name, None, _EPISODES, _SEED).outcomes.won.mean()
        errors.append(abs(wins - real))
        yield f"The heuristic's wins on {name}", f"{real}%", f"{wins:.0f}%"
    yield "... points apart: the mean; the most", "", f"{np.mean(errors):.1f}; {max(errors):.0f}"
    for name, (real_return, real_steps) in _RANDOM.items():
        played = smac.play(name, smac.random_player(_SEED), _EPISODES, _SEED)
        ours = f"{mean_of(played.returns, 2)} ({played.outcomes.steps.mean():.0f})"
        yield f"Random play on {name}: return (steps)", f"{real_return} ({real_steps})", ours


def print_tables(folder: Path | None) -> None:
    if folder:
        firsts = "First ally dies", "First enemy dies"
        titles = "Policy", "Played in", "Wins", "Steps", "Allies lost", *firsts, "Stalled moves"
        record_table("smac_policies", titles, policy_rows(folder), _COMMAND)
        header = "Mean error after one step", "Simulator", "If nothing happened"
        record_table("smac_steps", header, step_rows(folder), _COMMAND)
    record_table(
        "smac_players", ("Check", "Real game", "Simulator"), simple_player_rows(), _COMMAND
    )
