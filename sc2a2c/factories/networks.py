"""Builds the spec, the network and the policy."""

import inspect
from typing import Any

import torch

from sc2a2c.agents.algorithms import objective_class
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.settings import Config
from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError
from sc2a2c.factories.controls import control_of
from sc2a2c.networks.base import Network
from sc2a2c.system.devices import pick_device


def spec_of(config: Config, trained: EnvSpec | None = None) -> EnvSpec:
    return control_of(config.game).spec(config, trained)


def make_network(config: Config, spec: EnvSpec, own: NetworkFactory | None = None) -> Network:
    model = config.model
    if own is None and model.network == "custom":
        raise UserError(
            "this run has a network of your own, and code is never imported because a file names"
            f" it. Add --network {model.network_class or 'module:Class'}, or from Python pass it"
            " as network= to sc2a2c.train, evaluate or load."
        )
    if own is not None and model.network != "custom":
        raise UserError(
            f"this run has the built-in network {model.network}: leave out --network or network="
        )
    parts: dict[str, Any] = {
        "recurrent": model.recurrent,
        "action_values": objective_class(config.run.algo).needs_action_values,
    }
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.run.seed)
        if own is not None:
            return _build_own(own, spec)
        return control_of(config.game).network(spec, model, **parts)


def device_for(config: Config) -> torch.device:
    return pick_device(config.hardware.device, bool(config.interface.screen_layers))


def make_policy(network: Network, device: torch.device, precision: str) -> Policy:
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
    bfloat16 = has_bfloat16 if precision == "auto" else precision == "bfloat16"
    return Policy(network, device, bfloat16=bfloat16)


def _build_own(own: NetworkFactory, spec: EnvSpec) -> Network:
    try:
        inspect.signature(own).bind(spec)
    except TypeError as error:
        raise UserError(f"your network must be built from an EnvSpec alone: {error}") from None
    except ValueError:  # it has no signature to read
        pass
    if not isinstance(network := own(spec), Network):
        raise UserError(
            "your network must build an sc2a2c.Network from an EnvSpec, and it gave a"
            f" {type(network).__name__}"
        )
    return network
