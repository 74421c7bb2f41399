"""Judges a finished run as `eval` would, on episodes that neither trained it nor chose its best."""

from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.evaluation.evaluate import Evaluation, evaluate
from sc2a2c.storage.events import EventFile
from sc2a2c.system.console import score_and_wins
from sc2a2c.training.launch import Finish
from sc2a2c.training.periodic_eval import validation_episodes


def conclude(outcome: Finish, own: NetworkFactory | None) -> list[Evaluation]:
    """One for each map; none if the run was stopped, is on the game, or never evaluates."""
    config, is_finished = outcome.config, outcome.leads and outcome.signal is None
    if not (is_finished and config.game.env == "sim" and config.reporting.evaluates):
        return []
    results = []
    for game in config.games:
        options = {
            "episodes": validation_episodes(config.on(game)),
            "device": config.hardware.device,
        }
        results.append(evaluate(outcome.run, options | game.whole_map, own))
    if events := EventFile.latest(outcome.run):
        events.write_text(outcome.counters.steps, "Verdict", "\n".join(as_lines(results)))
    return results


def as_lines(results: list[Evaluation]) -> list[str]:
    where = " on {}" if len(results) > 1 else ""
    return [line for one in results for line in _lines(one, where.format(one.map))]


def _lines(result: Evaluation, where: str) -> list[str]:
    score, count = score_and_wins(result.mean, result.win_rate), result.episodes
    lines = [f"Simulator score{where}: {score}, for the best checkpoint on {count} new episodes."]
    if result.taught_by:
        lines.append(f"A teacher helped to train it: {result.taught_by}.")
    for name, standing in result.baselines.items():
        lines.append(f"  {name + ':':15}{score_and_wins(standing.mean, standing.win_rate)}")
    return [*lines, *filter(None, (result.caveat, result.verdict))]
