"""Builds the parts that a config describes."""

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np
import torch

from agents.learner import Learner
from agents.objectives import A2C
from agents.policy import Policy
from envs.interface import VecEnv
from envs.sim.env import SimEnv
from envs.sim.jit import announcing_compilation
from envs.spec import EnvSpec
from envs.tables import FUNCTION_IDS, make_spec
from networks.base import Network
from networks.fully_conv import FullyConv
from networks.units import UnitsNetwork
from sc2a2c.config import Config
from sc2a2c.errors import UserError
from sc2a2c.progress import notify

_GAMES_PER_THREAD = 256  # with fewer, handing them out costs more than it saves
_RMSPROP_DECAY = 0.99
_CORES = torch.get_num_threads()


def training_seed(seed: int, steps: int = 0) -> int:
    """Even, where evaluation's are odd. A run that resumes without its games gets new ones."""
    return 2 * int(np.random.SeedSequence([seed, steps]).generate_state(1)[0])


def evaluation_seed(seed: int) -> int:
    return 2 * seed + 1


def spec_of(config: Config) -> EnvSpec:
    return make_spec(
        resolution=config.res,
        step_loops=config.step_loops,
        functions=FUNCTION_IDS if "all" in config.functions else config.functions,
        screen_layers=config.screen_layers,
        minimap_layers=config.minimap_layers,
        unit_list=config.network == "units",
    )


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        cause = "no usable GPU was found" if torch.version.cuda else "this torch is a CPU build"
        raise UserError(f"CUDA was asked for, but {cause}. Use --device cpu or --device auto.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads or _CORES)


@contextlib.contextmanager
def open_env(map_name: str, spec: EnvSpec, count: int, randomize: bool) -> Iterator[VecEnv]:
    threads = max(1, min(torch.get_num_threads(), count // _GAMES_PER_THREAD))
    with announcing_compilation(
        lambda: notify("Compiling the simulator. This takes up to a minute, the first time only.")
    ):
        env = SimEnv(map_name, spec, count, threads=threads, randomize=randomize)
    with contextlib.closing(env):
        yield env


def make_network(config: Config, spec: EnvSpec) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        if config.network == "units":
            return UnitsNetwork(spec, config.width, config.attention)
        return FullyConv(spec)


def make_learner(config: Config, policy: Policy) -> Learner:
    objective = A2C(**{f.name: getattr(config, f.name) for f in dataclasses.fields(A2C)})
    parameters = policy.network.parameters()
    rate, epsilon = config.learning_rate, config.optimizer_epsilon
    optimizer: torch.optim.Optimizer
    if config.optimizer == "adam":
        optimizer = torch.optim.Adam(parameters, rate, eps=epsilon, fused=True)
    else:
        optimizer = torch.optim.RMSprop(parameters, rate, alpha=_RMSPROP_DECAY, eps=epsilon)
    return Learner(policy, objective, optimizer, config.max_gradient_norm)
