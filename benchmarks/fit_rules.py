"""Searches for the guesses that fit the real game best, and for the range that it allows each.

Each trial moves a few guesses from their present values and measures evidence.py's gaps and
errors. A trial is noisy, so a regression first finds what each level of each guess does to each
of those. Differential evolution then minimises the misfit that these effects add up to.
"""

import argparse
import functools
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

import evidence
from sc2a2c.envs.sim.guesses import best_fit
from tables import print_table

_TRIED = {
    "shard_reach": (1.7, 1.8, 2.0), "shard_poll": (4, 8, 10),
    "work_gap": (0.05, 0.1, 0.18, 0.25), "braking": (0.85, 1, 1.1, 1.3),
    "formation_keep": (0.5, 0.8, 1), "idle_yield": (0.5, 0.7, 1),
    "walker_blame": (0, 0.4, 0.65, 1), "look_ahead": (0.75, 1.1, 1.5, 2.5),
    "clearance": (0.1, 0.22, 0.35, 0.5), "graze": (0, 0.06, 0.15), "chase_wall": (2, 3),
    "knows_orders": (0, 1), "persistence": (0, 0.1, 0.18, 0.3),
    "chase_persistence": (0, 0.15, 0.35, 0.65, 1), "patience": (8, 16, 48),
    "range_extra": (0, 0.02), "melee_extra": (0, 0.075, 0.15),
    "beam_extra": (0.05, 0.09, 0.13, 0.22), "melee_pause": (0, 1), "melee_slop": (0, 0.5, 1),
    "scan_period": (6, 8, 10), "turns_when_hit": (0, 1), "loyalty": (0, 0.3, 0.5, 1.2, 3),
    "loyalty_to_idle": (0, 0.7, 3), "help_extra": (-0.75, 0, 0.5), "reaction": (0, 2, 8),
    "home_radius": (0.5, 1, 5), "home_alertness": (0, 1),
}  # fmt: skip
PRESENT = {name: best_fit()[name] for name in _TRIED}
# A guess's first level is its present value.
LEVELS = {name: list(dict.fromkeys([PRESENT[name], *tried])) for name, tried in _TRIED.items()}
_CHANGES = [(name, value) for name, levels in LEVELS.items() for value in levels[1:]]
_CHANCE_OF_A_CHANGE = 0.1  # of each level, in a trial
_PRICE_OF_A_CHANGE = 2.0  # in misfit, so that noise moves nothing
_ALLOWED_MISFIT = 9.0  # above the least: as much as one gap of 3


class Effects(NamedTuple):
    """Each is `[1 + changes, findings]`: under the present guesses, and then what each adds."""

    gaps: np.ndarray
    errors: np.ndarray

    def misfit(self, guesses: dict[str, float]) -> float:
        changes = changes_in(guesses)
        return float(((changes @ self.gaps) ** 2).sum() + (changes @ self.errors).sum())


def changes_in(guesses: dict[str, float]) -> np.ndarray:
    return np.array([True, *(guesses[name] == value for name, value in _CHANGES)], float)


def _trial(folder: Path, seed: int) -> tuple[np.ndarray, list[float], list[float]]:
    random = np.random.default_rng(seed)
    order = random.permutation(len(_CHANGES))
    guesses = PRESENT | dict(_CHANGES[n] for n in order if random.random() < _CHANCE_OF_A_CHANGE)
    gaps, errors = (find(folder, guesses, seed) for find in (evidence.gaps, evidence.errors))
    return changes_in(guesses), list(gaps.values()), list(errors.values())


def regress(changes: np.ndarray, findings: np.ndarray) -> np.ndarray:
    """Least squares, with each effect shrunk to 0 as far as noise could explain it."""
    inverse = np.linalg.pinv(changes)
    effects, (trials, unknowns) = inverse @ findings, changes.shape
    noise = ((findings - changes @ effects) ** 2).sum(0) / (trials - unknowns)
    variances = np.outer((inverse**2).sum(1), noise)
    effects[1:] *= (1 - 3 * variances / np.maximum(effects**2, 1e-12))[1:].clip(min=0)
    effects[0] += (findings - changes @ effects).mean(0)
    return effects


def best_guesses(effects: Effects) -> dict[str, float]:
    def guesses(choices: np.ndarray) -> dict[str, float]:
        return {name: LEVELS[name][int(n)] for name, n in zip(LEVELS, choices, strict=True)}

    found = differential_evolution(
        lambda choices: effects.misfit(guesses(choices)) + _PRICE_OF_A_CHANGE * (choices > 0).sum(),
        [(0, len(levels) - 1) for levels in LEVELS.values()],
        x0=np.zeros(len(LEVELS)),
        integrality=np.ones(len(LEVELS)),
        popsize=4,
        tol=0,
        atol=0.1,
        seed=0,
    )
    return guesses(found.x)


def rows(effects: Effects) -> Iterator[tuple[str, ...]]:
    best = best_guesses(effects)
    least = effects.misfit(best)
    for name, levels in LEVELS.items():
        rises = {value: effects.misfit(best | {name: value}) - least for value in sorted(levels)}
        allowed = [value for value, rise in rises.items() if rise <= _ALLOWED_MISFIT]
        tried = ", ".join(f"{value:g} ({rise:+.0f})" for value, rise in rises.items())
        yield f"`{name}`", f"{best[name]:g}", f"{min(allowed):g} to {max(allowed):g}", tried


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, help="the folder of real games")
    parser.add_argument("--trials", type=int, default=440)
    flags = parser.parse_args()
    if flags.trials < 2 * len(_CHANGES):
        parser.error(f"the regression needs {2 * len(_CHANGES)} trials or more")
    trial = functools.partial(_trial, flags.recordings)
    trial(0)  # compiles, once
    with ProcessPoolExecutor() as pool:
        seeds = range(10_000, 10_000 + flags.trials)  # no table plays these
        changes, *findings = map(np.array, zip(*pool.map(trial, seeds), strict=True))
    effects = Effects(*(regress(changes, its) for its in findings))
    header = "Guess", "Best", "Allowed", "Tried (and the rise in misfit)"
    print_table(header, rows(effects))


if __name__ == "__main__":
    main()
