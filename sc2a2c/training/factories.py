"""Builds the parts that a config describes."""

import dataclasses
import inspect
from typing import Any

import numpy as np
import torch

from sc2a2c.agents.algorithms import objective_class
from sc2a2c.agents.algorithms.base import Objective
from sc2a2c.agents.distributed import ALONE, Ranks
from sc2a2c.agents.learner import Learner, LearnerConfig
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.rollout import Collector, Rollout
from sc2a2c.config.schema import Config
from sc2a2c.config.user_code import NetworkFactory as NetworkFactory
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.sim.units.statistics import type_statistics
from sc2a2c.envs.spec import BASIC_UNIT_FEATURES, UNIT, EnvSpec
from sc2a2c.envs.tables import FUNCTION_IDS, make_spec
from sc2a2c.errors import UserError
from sc2a2c.networks.base import Network
from sc2a2c.networks.conv.atari import AtariNet
from sc2a2c.networks.conv.fully_conv import FullyConv
from sc2a2c.networks.entity.candidates.network import CandidateNetwork
from sc2a2c.networks.entity.mixture.network import MixtureNetwork
from sc2a2c.system.cores import usable_cores
from sc2a2c.training import distributed

_RMSPROP_DECAY = 0.99
_CORES = torch.get_num_threads()


def training_seed(seed: int, steps: int = 0, rank: int = 0) -> int:
    """Even, where evaluation's are odd. A run resumed without its episodes gets new ones."""
    sequence = np.random.SeedSequence([seed, steps], spawn_key=[rank] if rank else [])
    return 2 * int(sequence.generate_state(1)[0])


def evaluation_seed(seed: int) -> int:
    return 2 * seed + 1


def spec_of(config: Config, trained: EnvSpec | None = None) -> EnvSpec:
    """Weights that were `trained` already keep the description of units that they learned."""
    features: tuple[str, ...] = ()
    statistics = type_statistics() if config.pointer == "spots" else ()
    if trained:
        features, statistics = trained.unit_features, trained.type_statistics
    elif config.network in ("units", "custom") or config.reward:
        features = UNIT._fields if config.scenario else BASIC_UNIT_FEATURES
    spec = make_spec(
        resolution=config.res,
        step_loops=config.step_loops,
        functions=FUNCTION_IDS if "all" in config.functions else config.functions,
        screen_layers=config.screen_layers,
        minimap_layers=config.minimap_layers,
        unit_features=features,
    )
    return dataclasses.replace(spec, type_statistics=statistics)


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        cause = "no usable GPU was found" if torch.version.cuda else "this torch is a CPU build"
        raise UserError(f"CUDA was asked for, but {cause}. Use --device cpu or --device auto.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if distributed.local_size() == 1:
        return torch.device("cuda")
    if distributed.local_size() > torch.cuda.device_count():
        raise UserError(
            f"{distributed.local_size()} ranks on this machine need a GPU each, and it has"
            f" {torch.cuda.device_count()}. Lower --nproc-per-node, or use --device cpu."
        )
    torch.cuda.set_device(distributed.local_rank())
    return torch.device("cuda", distributed.local_rank())


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads or min(_CORES, usable_cores()))


def torch_threads(config: Config) -> int:
    """The `units` network is so small that a second thread only waits, unless one is asked for."""
    return config.threads or int(config.network == "units")


def make_network(config: Config, spec: EnvSpec, own: NetworkFactory | None = None) -> Network:
    if own is None and config.network == "custom":
        raise UserError(
            "this run has a network of your own, and code is never imported because a file names"
            f" it. Add --network {config.network_class or 'module:Class'}, or from Python pass it"
            " as network= to sc2a2c.train, evaluate or load."
        )
    if own is not None and config.network != "custom":
        raise UserError(
            f"this run has the built-in network {config.network}: leave out --network or network="
        )
    parts: dict[str, Any] = {
        "recurrent": config.recurrent,
        "action_values": objective_class(config.algo).needs_action_values,
    }
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        if own is not None:
            _check_takes_a_spec(own, spec)
            if not isinstance(network := own(spec), Network):
                raise UserError(
                    "your network must build an sc2a2c.Network from an EnvSpec, and it gave a"
                    f" {type(network).__name__}"
                )
            return network
        if config.network == "units":
            build = CandidateNetwork if config.pointer == "spots" else MixtureNetwork
            return build(spec, config.width, config.attention, **parts)
        if config.network == "atari":
            return AtariNet(spec, recurrent=config.recurrent)
        return FullyConv(spec, **parts)


def _check_takes_a_spec(own: NetworkFactory, spec: EnvSpec) -> None:
    try:
        inspect.signature(own).bind(spec)
    except TypeError as error:
        raise UserError(f"your network must be built from an EnvSpec alone: {error}") from None
    except ValueError:  # it has no signature to read
        pass


def make_policy(config: Config, network: Network, device: torch.device) -> Policy:
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
    bfloat16 = has_bfloat16 if config.precision == "auto" else config.precision == "bfloat16"
    return Policy(network, device, bfloat16=bfloat16)


def make_objective(config: Config, own: type[Objective] | None = None) -> Objective:
    """A field that is no setting keeps its own default."""
    objective, settings = own or objective_class(config.algo), vars(config)
    names = [field.name for field in dataclasses.fields(objective) if field.name in settings]
    try:
        return objective(**{name: settings[name] for name in names})
    except TypeError as error:
        raise UserError(f"{error}. Give a default to each field that is not a setting.") from None


def plays_whole_episodes(config: Config, objective: Objective | None = None) -> bool:
    return config.whole_episodes or (objective or make_objective(config)).needs_whole_episodes


def make_learner(
    config: Config, policy: Policy, ranks: Ranks = ALONE, own: type[Objective] | None = None
) -> Learner:
    parameters = policy.network.parameters()
    rate, epsilon = config.learning_rate, config.optimizer_epsilon
    optimizer: torch.optim.Optimizer
    if config.optimizer == "adam":
        optimizer = torch.optim.Adam(parameters, rate, eps=epsilon, fused=True)
    else:
        optimizer = torch.optim.RMSprop(parameters, rate, alpha=_RMSPROP_DECAY, eps=epsilon)
    learner_config = LearnerConfig(
        learning_rate=rate,
        max_gradient_norm=config.max_gradient_norm,
        epochs=config.epochs,
        minibatches=config.minibatches,
        chunk=config.rollout,
        seed=training_seed(config.seed, rank=ranks.rank),
    )
    learner = Learner(policy, make_objective(config, own), optimizer, learner_config, ranks)
    if config.compile:  # only now, or the learner's target network would run the original's modules
        for part in policy.network.compilable_parts():
            part.compile()  # not `dynamic`: a convolution's gradient fails for unknown image sizes
    return learner


def make_collector(config: Config, env: VecEnv, learner: Learner, seed: int) -> Collector:
    keep = learner.objective.needs_log_probs
    return Collector(env, learner.policy, seed, target=learner.target, keep_log_probs=keep)


def collect(config: Config, collector: Collector, objective: Objective | None = None) -> Rollout:
    whole = plays_whole_episodes(config, objective)
    return (collector.collect_episodes if whole else collector.collect)(config.rollout)
