"""Acts and learns on fake CUDA tensors, which have shapes and devices but no values.

It takes a JSON list of settings, and prints for each how often the host copied to the device and
waited for it.
It alters torch's table of devices, so it needs a process of its own.
"""

import ctypes
import json
import sys
from collections import Counter
from pathlib import Path
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from sc2a2c.agents.adapters.reward_normaliser import RewardNormaliser
from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import ALONE
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.experience.teacher import Teacher
from sc2a2c.config.preset import resolve
from sc2a2c.factories.environments import open_env
from sc2a2c.factories.learning import make_learner
from sc2a2c.factories.networks import make_network, make_policy, spec_of
from sc2a2c.training.other_agents import read_agents
from sc2a2c.training.teaching import teachers_policy

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
_CUDA_SLOT, _META_SLOT = 1, 14


class FakeGpu(TorchFunctionMode):
    """Tensors on the host stay real. One that is copied back from the device is all zeros."""

    def __init__(self):
        super().__init__()
        self.fakes, self.counts = FakeTensorMode(allow_non_fake_inputs=True), Counter()
        self._pinned = []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        given = tree_leaves((arguments, keywords))
        devices = {
            str(part).partition(":")[0] for part in given if type(part) in (str, torch.device)
        }
        first = arguments[0] if arguments else None
        if function is torch.Tensor.pin_memory or keywords.pop("pin_memory", False):
            self._pinned.append(first if torch.is_tensor(first) else function(first, **keywords))
            return self._pinned[-1]
        if isinstance(first, FakeTensor) and (function is torch.Tensor.cpu or "cpu" in devices):
            self.counts["waits"] += 1
            return torch.zeros(first.shape, dtype=first.dtype)
        if "cuda" not in devices and not any(isinstance(part, FakeTensor) for part in given):
            return function(*arguments, **keywords)
        with self.fakes:
            if function is torch.Tensor.to and not isinstance(first, FakeTensor):
                is_pinned = any(first is pinned for pinned in self._pinned) or not first.numel()
                self.counts["copies"] += 1
                self.counts["bytes"] += first.nbytes
                self.counts["waits"] += not (is_pinned and keywords.get("non_blocking"))
                return torch.empty_strided(
                    first.shape, first.stride(), dtype=first.dtype, device=CUDA
                )
            return function(*arguments, **keywords)

    def take_counts(self):
        counts, self.counts = self.counts, Counter()
        return {name: counts[name] for name in ("copies", "bytes", "waits")}


def lend_cuda_a_device_guard():
    """A CPU build has none, and indexing needs one. The meta device's does nothing."""
    library = ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libc10.so"))
    guards = (ctypes.c_void_p * 16).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    guards[_CUDA_SLOT] = guards[_META_SLOT]


def counts_of(settings):
    config = resolve(settings)
    network = make_network(config, spec_of(config))
    env, gpu = open_env(config.game, network.spec, config.experience.envs).thing, FakeGpu()
    teacher = None
    if config.teaching.teacher:
        teacher = Teacher(
            teachers_policy(
                *read_agents(["teacher"], config.values, {})["teacher"], config, env.spec, None
            ),
            env,
        )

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
        parts = {"target": learner.target, "keep_log_probs": True, "teacher": teacher}
        collector = Collector(env, policy, 0, 2, **parts)
        gpu.take_counts()
        rollout = collector.collect(taught=bool(teacher))
        acting = gpu.take_counts()
        rollout = RewardNormaliser(0.99).prepare(rollout, ALONE)
        update = learner.update(learner.objective.prepare(rollout), Schedule(imitation=0.5))
        assert update.gradient_norm.device == rollout.observation.player.device == CUDA
        assert len(learner.optimizer.state) == len(list(network.parameters()))
    return {"acting": acting, "learning": gpu.take_counts()}


if __name__ == "__main__":
    lend_cuda_a_device_guard()
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    print(json.dumps([counts_of(settings) for settings in json.loads(sys.argv[1])]))
