"""How far a set of guesses is from each piece of evidence that fit_rules.py may see.

A gap is a difference from a real figure, in units of what would be no surprise. An error is a mean
distance from real places or life, in units of what counts as much as a gap of 1.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import recorded_games as recorded
import recorded_smac as smac
from recorded_games import Guesses
from recorded_places import misplacements
from recorded_steps import ALLIES, one_step_ahead

Findings = Iterator[tuple[str, float]]

# The policies that are fitted to, in groups, with the episodes that each plays in a trial.
# Every other policy is left out.
_GROUPS = {
    "5m_vs_6m, one run": (48, [f"zju_5m_vs_6m_l4_{n}k" for n in (500, 1500, 2000)]),
    "5m_vs_6m, another": (48, [f"zju_5m_vs_6m_l5_{n}k" for n in (500, 1500, 2000)]),
    "8m": (40, ["8m_qmix", "8m_relaxed", "rain_8m_r173_2000k"]),
    "2s3z": (40, ["2s3z_qmix", "2s3z_relaxed"]),
    "1c3s5z": (32, ["rain_1c3s5z_r180_2000k"]),
    "1c3s5z, untrained": (12, ["rain_1c3s5z_r180_0k", "rain_1c3s5z_r181_0k"]),
    "2c_vs_64zg": (6, ["2c_vs_64zg_qmix", *(f"rain_2c_vs_64zg_r{n}_2000k" for n in (222, 223))]),
    "MMM2": (24, ["rain_MMM2_r167_2000k", "rain_MMM2_r197_2000k"]),
    "3s_vs_4z": (32, ["rain_3s_vs_4z_r204_2000k"]),
    "6h_vs_8z": (40, ["rain_6h_vs_8z_r216_2000k"]),
    "bane_vs_bane": (12, ["rain_bane_vs_bane_r184_2000k"]),
}
FITTED_POLICIES = {name for _, names in _GROUPS.values() for name in names}
FITTED_RANDOM_PLAY = {"corridor": 20, "6h_vs_8z": 48, "2s3z": 48, "5m_vs_6m": 64, "3s5z": 24}
FITTED_HEURISTIC = {"corridor": 12, "3s5z": 32, "1c3s5z": 24}
# Their real figures rest on few episodes, or on whether a few of them ran out of time.
_UNSTEADY = {"bane_vs_bane": 2.5, "1c3s5z, untrained": 2.5, "MMM2": 1.6, "3s_vs_4z": 1.6}
_OPENINGS = {"8m_qmix": 8, "8m_relaxed": 8, "2s3z_qmix": 16, "2s3z_relaxed": 16}  # steps


def gaps(folder: Path, guesses: Guesses, seed: int) -> dict[str, float]:
    sources = _policy_gaps, _simple_player_gaps, _fight_gaps, _economy_gaps
    return {name: gap for source in sources for name, gap in source(folder, guesses, seed)}


def _policy_gaps(folder: Path, guesses: Guesses, seed: int) -> Findings:
    for group, (episodes, names) in _GROUPS.items():
        policies = [smac.real_policies(folder)[name] for name in names]
        ours = np.mean([one.play(episodes, seed, guesses=guesses) for one in policies], 0)
        real = smac.Means(*np.mean([one.real for one in policies], 0))
        units = _UNSTEADY.get(group, 1) * np.array([0.05, 0.04 * real.steps, 0.22])
        for figure, gap in zip(real._fields, (ours - real) / units, strict=True):
            yield f"{group}: {figure}", gap


def _simple_player_gaps(folder: Path, guesses: Guesses, seed: int) -> Findings:
    random_play = smac.real_random_play(folder)
    for name, episodes in FITTED_RANDOM_PLAY.items():
        real = random_play[name]
        played = smac.play(name, smac.random_player(seed), episodes, seed, guesses=guesses)
        length = np.median(played.steps) / real["median_steps"]
        yield f"random play on {name}: steps", (length - 1) / 0.04
        yield (
            f"random play on {name}: return",
            (played.returns.mean() / real["mean_return"] - 1) / 0.12,
        )
    for name, episodes in FITTED_HEURISTIC.items():
        wins = smac.play(name, None, episodes, seed, guesses=guesses).won.mean()
        yield f"the heuristic on {name}", (wins - smac.HEURISTIC[name] / 100) / 0.15


def _some(folder: Path, prefix: str, count: int, seed: int) -> list[list[recorded.Event]]:
    episodes = recorded.load_episodes(folder, prefix)
    return [episodes[n] for n in np.random.default_rng(seed).choice(len(episodes), count, False)]


def _fight_gaps(folder: Path, guesses: Guesses, seed: int) -> Findings:
    """In the first waves of the two Defeat maps."""
    figures = {
        "DefeatRoaches": {
            "marines lost": (lambda wave: wave.marines_lost, 0.2),
            "first kill": (lambda wave: wave.first_kill or np.nan, 3),
        },
        "DefeatZerglingsAndBanelings": {
            "by zerglings": (lambda wave: wave.deaths["Zergling", "Marine"], 0.16),
            "by banelings": (lambda wave: wave.deaths["Baneling", "Marine"], 0.27),
            "zerglings killed": (lambda wave: wave.deaths["Marine", "Zergling"], 0.27),
        },
    }
    for name, its_figures in figures.items():
        episodes = _some(folder, f"{name}_2019", 30, seed)
        real = list(map(recorded.real_first_wave, episodes))
        ours = [
            recorded.simulated_first_wave(name, events, seed + number, guesses)
            for number, events in enumerate(episodes)
        ]
        for figure, (read, unit) in its_figures.items():
            then, now = (np.nanmean(list(map(read, waves))) for waves in (real, ours))
            yield f"{name}: {figure}", (now - then) / unit


def _economy_gaps(folder: Path, guesses: Guesses, seed: int) -> Findings:
    episodes = _some(folder, "CollectMineralShards_2019", 2, seed)
    episodes += _some(folder, "CollectMineralShards_split", 2, seed)
    late = recorded.lateness([recorded.shard_pickups(one, seed, guesses) for one in episodes])
    yield "shards: loops late", np.median(late) / 0.5
    (events,) = recorded.load_episodes(folder, "BuildMarines_2018")
    ours = recorded.income(recorded.build_marines(events, seed, guesses)[0])
    yield "BuildMarines: income", (ours / recorded.income(recorded.real_bank(events)) - 1) / 0.01


def errors(folder: Path, guesses: Guesses, seed: int) -> dict[str, float]:
    some = np.tile(np.random.default_rng(seed).choice(2000, 150, False), 2)
    _, real, ours = one_step_ahead(folder, seed, guesses, some)
    life = (ours.health - real.health)[..., ALLIES].cumsum(0)  # so that a shot may come a step late
    lives = (real.health > 0) & (ours.health > 0)
    places = np.where(lives, ours.x - real.x + 1j * (ours.y - real.y), np.nan).swapaxes(0, 1)
    found = {
        "3m: allies' life": _energy_score(life.swapaxes(0, 1)) / 0.015,
        "3m: allies' places": _energy_score(places[..., ALLIES]) / 0.0005,
        "3m: enemies' places": _energy_score(places[..., ~ALLIES]) / 0.0002,
    }
    for name, steps in _OPENINGS.items():
        sides = misplacements(folder, name, steps, 4, seed, guesses)
        for side, its in zip(("allies", "enemies"), sides, strict=True):
            found[f"{name}: {side}' places"] = _energy_score(its, most=1) / 0.002
    return found


def _energy_score(errors: np.ndarray, most: float = np.inf) -> float:
    """The second half of `errors` repeats the first's episodes.

    The mean distance would favour rules that vary less than the game's. This does not.
    """
    first, second = np.split(errors, 2)
    ours, other, apart = (abs(one).clip(max=most) for one in (first, second, first - second))
    return float(np.nanmean(ours + other - apart) / 2)
