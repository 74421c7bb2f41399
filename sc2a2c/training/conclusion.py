"""Judges a finished run as `eval` would, on episodes that neither trained it nor chose its best."""

from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.evaluation.evaluate import Evaluation, evaluate
from sc2a2c.storage.events import EventFile
from sc2a2c.system.console import score_and_wins
from sc2a2c.training.launch import Outcome
from sc2a2c.training.periodic_eval import validation_episodes


def conclude(outcome: Outcome, own: NetworkFactory | None) -> Evaluation | None:
    """None if the run was stopped, is not on the simulator, or has its evaluations turned off."""
    config, is_finished = outcome.config, outcome.leads and outcome.signal is None
    if not (is_finished and config.game.env == "sim" and config.reporting.evaluates):
        return None
    options = {"episodes": validation_episodes(config), "device": config.hardware.device}
    result = evaluate(outcome.run, options, own)
    if events := EventFile.latest(outcome.run):
        events.write_text(outcome.counters.steps, "Verdict", "\n".join(as_lines(result)))
    return result


def as_lines(result: Evaluation) -> list[str]:
    score, count = score_and_wins(result.mean, result.win_rate), result.episodes
    lines = [f"Simulator score: {score}, for the best checkpoint on {count} new episodes."]
    if result.taught_by:
        lines.append(f"A teacher helped to train it: {result.taught_by}.")
    for name, standing in result.baselines.items():
        lines.append(f"  {name + ':':15}{score_and_wins(standing.mean, standing.win_rate)}")
    return lines + [result.verdict] * bool(result.verdict)
