"""The baseline for speed: FullyConv and A2C as the SC2LE paper describes them, with no tuning."""

import time

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.spec import PLAYER, SPATIAL_ARGUMENTS, EnvSpec, Layer
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS, make_spec

# The layers that pysc2 had when the paper was written.
SCREEN, MINIMAP = tuple(SCREEN_LAYERS)[:17], tuple(MINIMAP_LAYERS)[:7]
_GAMES, _ROLLOUT, _DISCOUNT = 16, 16, 0.99  # half the paper's samples, which already take 7 GB


class _Stream(nn.Module):
    def __init__(self, layers: tuple[Layer, ...]) -> None:
        super().__init__()
        self.layers = layers
        self.embed = nn.ModuleDict(
            {layer.name: nn.Conv2d(layer.scale, 1, 1) for layer in layers if layer.categorical}
        )
        self.first = nn.Conv2d(len(layers), 16, 5, padding=2)
        self.second = nn.Conv2d(16, 32, 3, padding=1)

    def forward(self, planes: Tensor) -> Tensor:
        inputs = []
        for layer, plane in zip(self.layers, planes.unbind(1), strict=True):
            if layer.categorical:
                one_hot = torch.zeros(len(plane), layer.scale, *plane.shape[1:])
                inputs.append(self.embed[layer.name](one_hot.scatter_(1, plane[:, None].long(), 1)))
            else:
                inputs.append(plane[:, None].float().log1p())
        return self.second(self.first(torch.cat(inputs, 1)).relu()).relu()


class _PlainFullyConv(nn.Module):
    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        channels = 64 + len(PLAYER)
        self.screen, self.minimap = _Stream(spec.screen_layers), _Stream(spec.minimap_layers)
        self.dense = nn.Linear(channels * spec.resolution**2, 256)
        self.function, self.value = nn.Linear(256, len(spec.function_ids)), nn.Linear(256, 1)
        self.arguments = nn.ModuleList(
            nn.Conv2d(channels, 1, 1) if k in SPATIAL_ARGUMENTS else nn.Linear(256, size)
            for k, size in enumerate(spec.argument_sizes)
        )

    def forward(self, seen: Observation[Tensor]) -> tuple[list[Categorical], Tensor]:
        player = seen.player.float().log1p()[..., None, None].expand(-1, -1, *seen.screen.shape[2:])
        joined = torch.cat([self.screen(seen.screen), self.minimap(seen.minimap), player], 1)
        hidden = self.dense(joined.flatten(1)).relu()
        logits = [self.function(hidden).masked_fill(~seen.available, -1e9)]
        for k, head in enumerate(self.arguments):
            logits.append(head(joined if k in SPATIAL_ARGUMENTS else hidden).flatten(1))
        return [Categorical(logits=part) for part in logits], self.value(hidden)[:, 0]


def steps_per_second(seconds: float) -> float:
    """Acting and learning on MoveToBeacon, at 32 px. Its work is the same on every map."""
    spec = make_spec(screen_layers=SCREEN, minimap_layers=MINIMAP, unit_list=False)
    env, network = SimEnv("MoveToBeacon", spec, _GAMES), _PlainFullyConv(spec)
    optimizer, uses = torch.optim.RMSprop(network.parameters(), 1e-5), torch.tensor(spec.uses)
    seen = _tensors(env.reset(0))
    for duration in (1e-9, 1e-9, seconds):  # two warm up, and grow the heap
        began, steps = time.perf_counter(), 0
        while time.perf_counter() - began < duration or not steps:
            observations, actions, rewards = [], [], []
            returns: list[Tensor] = []
            with torch.no_grad():
                for _ in range(_ROLLOUT):
                    actions.append(torch.stack([head.sample() for head in network(seen)[0]], 1))
                    step = env.step(Action(actions[-1][:, 0].numpy(), actions[-1][:, 1:].numpy()))
                    observations.append(seen)
                    rewards.append((torch.tensor(step.reward), torch.tensor(step.done)))
                    seen = _tensors(step.observation)
                later = network(seen)[1]
            for reward, done in reversed(rewards):
                returns.insert(0, later := reward + _DISCOUNT * later * ~done)
            heads, values = network(Observation(*map(torch.cat, zip(*observations, strict=True))))
            taken, errors = torch.cat(actions), torch.cat(returns) - values
            used = nn.functional.pad(uses[taken[:, 0]], (1, 0), value=True)
            gains = [
                head.log_prob(picked) * errors.detach() + 1e-3 * head.entropy()
                for head, picked in zip(heads, taken.T, strict=True)
            ]
            optimizer.zero_grad()
            (errors.square() / 4 - (torch.stack(gains, 1) * used).sum(1)).mean().backward()
            optimizer.step()
            steps += len(taken)
    return steps / (time.perf_counter() - began)


def _tensors(observation: Observation[np.ndarray]) -> Observation[Tensor]:
    return Observation(*map(torch.tensor, observation))
