"""Builds the parts that a config describes."""

import dataclasses
from collections.abc import Callable

import numpy as np
import torch

from agents.learner import Learner, Regimen
from agents.objectives import OBJECTIVES
from agents.objectives.base import Objective
from agents.policy import Policy
from agents.ranks import ALONE, Ranks
from agents.rollout import Collector, Rollout
from envs.interface import VecEnv
from envs.spec import EnvSpec
from envs.tables import FUNCTION_IDS, make_spec
from networks.atari import AtariNet
from networks.base import Network
from networks.fully_conv import FullyConv
from networks.spots.network import SpotsNetwork
from networks.units import UnitsNetwork
from sc2a2c import cluster
from sc2a2c.config import Config
from sc2a2c.errors import UserError

NetworkFactory = Callable[[EnvSpec], Network]

_RMSPROP_DECAY = 0.99
_CORES = torch.get_num_threads()


def training_seed(seed: int, steps: int = 0, rank: int = 0) -> int:
    """Even, where evaluation's are odd. A run that resumes without its games gets new ones."""
    sequence = np.random.SeedSequence([seed, steps], spawn_key=[rank] if rank else [])
    return 2 * int(sequence.generate_state(1)[0])


def evaluation_seed(seed: int) -> int:
    return 2 * seed + 1


def spec_of(config: Config) -> EnvSpec:
    return make_spec(
        resolution=config.res,
        step_loops=config.step_loops,
        functions=FUNCTION_IDS if "all" in config.functions else config.functions,
        screen_layers=config.screen_layers,
        minimap_layers=config.minimap_layers,
        unit_list=config.network in ("units", "custom"),
    )


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        cause = "no usable GPU was found" if torch.version.cuda else "this torch is a CPU build"
        raise UserError(f"CUDA was asked for, but {cause}. Use --device cpu or --device auto.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if cluster.local_size() == 1:
        return torch.device("cuda")
    if cluster.local_size() > torch.cuda.device_count():
        raise UserError(
            f"{cluster.local_size()} ranks on this machine need a GPU each, and it has"
            f" {torch.cuda.device_count()}. Lower --nproc-per-node, or use --device cpu."
        )
    torch.cuda.set_device(cluster.local_rank())
    return torch.device("cuda", cluster.local_rank())


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads or _CORES)


def make_network(config: Config, spec: EnvSpec, own: NetworkFactory | None = None) -> Network:
    if own is None and config.network == "custom":
        raise UserError(
            "a custom network is code, which a checkpoint does not hold: from Python, pass it as"
            " network= to sc2a2c.train, evaluate or load"
        )
    if own is not None and config.network != "custom":
        raise UserError(f"this run has the built-in network {config.network}: leave out network=")
    parts = {"recurrent": config.recurrent, "action_values": config.algo == "qcritic"}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        if own is not None:
            if not isinstance(network := own(spec), Network):
                raise UserError("network= must build an sc2a2c.Network from an EnvSpec")
            return network
        if config.network == "units":
            build = SpotsNetwork if config.pointer == "spots" else UnitsNetwork
            return build(spec, config.width, config.attention, **parts)
        if config.network == "atari":
            return AtariNet(spec, recurrent=config.recurrent)
        return FullyConv(spec, **parts)


def make_policy(config: Config, network: Network, device: torch.device) -> Policy:
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
    bfloat16 = has_bfloat16 if config.precision == "auto" else config.precision == "bfloat16"
    return Policy(network, device, bfloat16=bfloat16)


def make_objective(config: Config) -> Objective:
    objective = OBJECTIVES[config.algo]
    return objective(**{f.name: getattr(config, f.name) for f in dataclasses.fields(objective)})


def make_learner(config: Config, policy: Policy, ranks: Ranks = ALONE) -> Learner:
    parameters = policy.network.parameters()
    rate, epsilon = config.learning_rate, config.optimizer_epsilon
    optimizer: torch.optim.Optimizer
    if config.optimizer == "adam":
        optimizer = torch.optim.Adam(parameters, rate, eps=epsilon, fused=True)
    else:
        optimizer = torch.optim.RMSprop(parameters, rate, alpha=_RMSPROP_DECAY, eps=epsilon)
    regimen = Regimen(
        learning_rate=rate,
        max_gradient_norm=config.max_gradient_norm,
        epochs=config.epochs,
        minibatches=config.minibatches,
        chunk=config.rollout,
        target_rate=config.target_rate if config.algo == "qcritic" else None,
        seed=training_seed(config.seed, rank=ranks.rank),
    )
    learner = Learner(policy, make_objective(config), optimizer, regimen, ranks)
    if config.compile:  # only now, or the learner's slow copy would run the original's modules
        for part in policy.network.compilable_parts():
            part.compile()  # not `dynamic`: a convolution's gradient fails for unknown image sizes
    return learner


def make_collector(config: Config, env: VecEnv, learner: Learner, seed: int) -> Collector:
    keep = config.algo == "ppo"
    return Collector(env, learner.policy, seed, target=learner.target, keep_log_probs=keep)


def collect(config: Config, collector: Collector) -> Rollout:
    play = collector.collect_episodes if config.plays_whole_episodes else collector.collect
    return play(config.rollout)
