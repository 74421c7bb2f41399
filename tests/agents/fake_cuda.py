"""Acts and learns on fake CUDA tensors, which have shapes and devices but no values.

It takes a JSON list of settings, and prints for each how often the host waited for the device.
It alters torch's table of devices, so it needs a process of its own.
"""

import ctypes
import json
import sys
from pathlib import Path
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.config.preset import resolve
from sc2a2c.factories.environments import open_env
from sc2a2c.factories.learning import make_learner
from sc2a2c.factories.networks import make_network, make_policy, spec_of

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
_CUDA_SLOT, _META_SLOT = 1, 14


class FakeGpu(TorchFunctionMode):
    """Tensors on the host stay real. One that is copied back from the device is all zeros."""

    def __init__(self):
        super().__init__()
        self.fakes, self.waits = FakeTensorMode(allow_non_fake_inputs=True), 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        given = tree_leaves((arguments, keywords))
        devices = {
            str(part).partition(":")[0] for part in given if type(part) in (str, torch.device)
        }
        first = arguments[0] if arguments else None
        if function is torch.Tensor.pin_memory:
            return first
        if isinstance(first, FakeTensor) and (function is torch.Tensor.cpu or "cpu" in devices):
            self.waits += 1
            return torch.zeros(first.shape, dtype=first.dtype)
        if "cuda" not in devices and not any(isinstance(part, FakeTensor) for part in given):
            return function(*arguments, **keywords)
        with self.fakes:
            if function is torch.Tensor.to and not isinstance(first, FakeTensor):
                return torch.empty_strided(
                    first.shape, first.stride(), dtype=first.dtype, device=CUDA
                )
            return function(*arguments, **keywords)


def lend_cuda_a_device_guard():
    """A CPU build has none, and indexing needs one. The meta device's does nothing."""
    library = ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libc10.so"))
    guards = (ctypes.c_void_p * 16).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    guards[_CUDA_SLOT] = guards[_META_SLOT]


def waits_of(settings):
    config = resolve(settings)
    network = make_network(config, spec_of(config))
    env, gpu = open_env(config.game, network.spec, config.experience.envs).thing, FakeGpu()

    def backward(loss):
        """Autograd's engine asks for a real device's streams, so meta tensors test that part."""
        assert (loss.device, loss.grad_fn is None) == (CUDA, False)
        for parameter in network.parameters():
            parameter.grad = torch.zeros_like(parameter)

    def swap(parameter, moved):
        """`Module.to` swaps each fake parameter for itself, which torch then refuses."""
        assert parameter.device == moved.device

    def copy(fake, memo):
        """With torch's own way to copy a fake tensor, the process crashes later."""
        clone = fake.detach().clone()
        return torch.nn.Parameter(clone) if isinstance(fake, torch.nn.Parameter) else clone

    with (
        gpu,
        mock.patch.object(torch.utils, "swap_tensors", swap),
        mock.patch.object(torch.Tensor, "backward", backward),
        mock.patch.object(FakeTensor, "__deepcopy__", copy),
        mock.patch.object(torch, "Generator", lambda _: mock.Mock(manual_seed=lambda _: None)),
    ):
        policy = make_policy(network, CUDA, config.hardware.precision)
        learner = make_learner(config, policy)
        collector = Collector(env, policy, 0, 2, target=learner.target, keep_log_probs=True)
        gpu.waits = 0
        rollout = collector.collect()
        acting, gpu.waits = gpu.waits, 0
        update = learner.update(learner.objective.prepare(rollout), Schedule())
        assert update.gradient_norm.device == rollout.observation.player.device == CUDA
        assert len(learner.optimizer.state) == len(list(network.parameters()))
    return {"acting": acting, "learning": gpu.waits}


if __name__ == "__main__":
    lend_cuda_a_device_guard()
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    print(json.dumps([waits_of(settings) for settings in json.loads(sys.argv[1])]))
