"""Plays a fixed number of episodes, on seeds that training never uses."""

import dataclasses
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import stdtrit

from sc2a2c.agents.policy import Agent, PolicyAgent
from sc2a2c.agents.random_agent import RandomAgent
from sc2a2c.agents.scripted import SCRIPTS
from sc2a2c.agents.scripted.script import Script, ScriptedAgent
from sc2a2c.config.options import option, user_path
from sc2a2c.config.schema import DEVICES, NO_MAP, RESOLUTIONS, SEEDS, THREADS, EnvConfig
from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.envs.tables import make_spec
from sc2a2c.errors import UserError
from sc2a2c.evaluation.baselines import published_scores
from sc2a2c.pretrained import pretrained_path
from sc2a2c.replays.folder import ReplayFolder
from sc2a2c.replays.recorder import Recorder
from sc2a2c.storage.load import Trained, read_trained
from sc2a2c.training import environments, factories
from sc2a2c.training.factories import NetworkFactory

_BASELINE_RESOLUTION = 64  # that of the published scores
_MATCH_SETTINGS = ("map", "race", "opponent", "difficulty")
_USUAL_ENVS = {"sim": 100, "sc2": 4}


# fmt: off
@dataclasses.dataclass(frozen=True, kw_only=True)
class EvalOptions(EnvConfig):
    agent: str = option(
        "", "A built-in agent, in place of a run.", choices=("random", "scripted", "pretrained"))
    balance: str = option(
        "", "The game version whose costs and supply apply; by default the one trained for.",
        choices=BALANCES)
    episodes: int = option(100, "Episodes to play.", within=(1, 10**6))
    seed: int = option(0, "Picks the episodes, from seeds that training never uses.", within=SEEDS)
    greedy: bool = option(False, "Take the likeliest action instead of sampling.")
    envs: int = option(
        0, "Parallel environments; by default 100, or 4 of the real game.", within=(1, 4096))
    res: int = option(
        0, f"Pixels across, for random and scripted; by default {_BASELINE_RESOLUTION}.",
        within=RESOLUTIONS)
    replays: str = option("", "A folder in which to save a replay of each episode.")
    device: str = option("auto", "Where the network runs; auto prefers CUDA.", choices=DEVICES)
    threads: int = option(1, "CPU threads; 0 for one a core.", within=THREADS)
# fmt: on


@dataclasses.dataclass(frozen=True)
class Evaluation:
    map: str
    env: str
    simulated: bool  # also for `sc2` on the stand-in
    agent: str
    seed: int
    episodes: int
    mean: float
    std: float
    min: int
    max: int
    ci95: tuple[float, float] | None  # Student's interval for the mean; None for one episode
    scores: list[int]
    published: dict[str, int]  # others' means on this map, from the real game


def evaluate(
    source: Path | None, options: EvalOptions, own: NetworkFactory | None = None
) -> Evaluation:
    """Evaluate a run, a checkpoint, or the built-in agent that the options name."""
    if (source is None) == (not options.agent):
        raise UserError(
            "give a run or a checkpoint, or else --agent random|scripted|pretrained with --map"
        )
    factories.use_threads(options.threads)
    count = min(options.envs or _USUAL_ENVS[options.env], options.episodes)
    seed = factories.evaluation_seed(options.seed)
    if options.agent == "pretrained":
        source = pretrained_path(options.map)
    if source is None:
        name = options.agent
        options = dataclasses.replace(options, balance=options.balance or DEFAULT_BALANCE)
        spec, agent = _built_in_agent(options, seed)
    else:
        trained = read_trained(source, options.device, own)
        name, spec = options.agent or str(trained.path), trained.checkpoint.spec
        options = _fit_to(trained, options)
        agent = PolicyAgent(trained.policy, count, seed, greedy=options.greedy)
    folder = ReplayFolder(user_path(options.replays), options) if options.replays else None
    threads = torch.get_num_threads()
    with environments.open_env(options, spec, count, threads=threads, record=bool(folder)) as env:
        if folder:
            recorder = Recorder(env, options, _short_name(name))
            scores = play(recorder, agent, options.episodes, seed, partial(folder.save, recorder))
        else:
            scores = play(env, agent, options.episodes, seed)
    summary: dict[str, Any] = summarise(scores)
    summary |= {"published": published_scores(options.map)}
    return Evaluation(options.map, options.env, env.simulated, name, options.seed, **summary)


def play(
    env: VecEnv,
    agent: Agent,
    episodes: int,
    seed: int,
    on_episode: Callable[[int, int], None] | None = None,
) -> list[int]:
    """Each game plays a fixed quota. Taking the first to finish would favour short episodes.

    `on_episode` is given the game, and the episode's place among the scores.
    """
    quotas = [len(range(game, episodes, env.count)) for game in range(env.count)]
    scores: list[list[int]] = [[] for _ in quotas]
    observation, starts = env.reset(seed), np.ones(env.count, np.bool_)
    while episodes > 0:
        step = env.step(agent.act(observation, starts))
        observation, starts = step.observation, step.done
        for game in np.flatnonzero(step.scored):
            if len(scores[game]) < quotas[game]:
                if on_episode:
                    on_episode(int(game), sum(quotas[:game]) + len(scores[game]))
                scores[game].append(int(step.score[game]))
                episodes -= 1
    return [score for of_one_game in scores for score in of_one_game]


def summarise(scores: list[int]) -> dict[str, Any]:
    count, mean = len(scores), statistics.fmean(scores)
    std, interval = 0.0, None
    if count > 1:
        std = statistics.stdev(scores)
        margin = float(stdtrit(count - 1, 0.975)) * std / count**0.5
        interval = (mean - margin, mean + margin)
    spread = {"std": std, "min": min(scores), "max": max(scores), "ci95": interval}
    return {"episodes": count, "mean": mean, **spread, "scores": scores}


def _built_in_agent(options: EvalOptions, seed: int) -> tuple[EnvSpec, Agent]:
    if not options.map:
        raise UserError(NO_MAP)
    if options.greedy:
        raise UserError(f"--greedy is for a trained agent, not the {options.agent} one")
    resolution = options.res or _BASELINE_RESOLUTION
    if options.agent == "random":
        spec = make_spec(resolution=resolution, unit_list=False)
        return spec, RandomAgent(spec, seed)
    if options.map not in SCRIPTS:
        raise UserError(f"{options.map} has no scripted agent: try --agent random")
    spec = spec_for_script(SCRIPTS[options.map], resolution)
    return spec, ScriptedAgent(SCRIPTS[options.map], spec)


def spec_for_script(script: type[Script], resolution: int) -> EnvSpec:
    return make_spec(
        resolution=resolution,
        screen_layers=script.screen_layers,
        minimap_layers=script.minimap_layers,
    )


def _fit_to(trained: Trained, options: EvalOptions) -> EvalOptions:
    checkpoint, size = trained.checkpoint, trained.checkpoint.spec.resolution
    if options.res not in (0, size):
        raise UserError(f"--res {options.res} does not fit {trained.path}, which has {size}")
    options = dataclasses.replace(options, balance=options.balance or checkpoint.config.balance)
    if options.map:
        checkpoint.check_can_play(options.map)
        return options
    unchanged = [
        name for name in _MATCH_SETTINGS if getattr(options, name) == getattr(EnvConfig, name)
    ]
    return dataclasses.replace(options, **{n: getattr(checkpoint.config, n) for n in unchanged})


def _short_name(agent: str) -> str:
    """A replay is for sharing, so it holds the run's name and not its whole path."""
    return (
        "/".join(Path(agent).parts[-3:])
        if Path(agent).parent.name == "checkpoints"
        else Path(agent).name
    )
