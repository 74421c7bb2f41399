"""The preallocated arrays that a rollout is written into. T is time, B environments."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sc2a2c.envs.interface import Action, Observation, Step, allocate_observation
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.networks.base import Features, with_features
from sc2a2c.networks.transfer import share


class Played(NamedTuple):
    """Each `[T, B, ...]`."""

    starts: np.ndarray
    function: np.ndarray
    arguments: np.ndarray
    reward: np.ndarray
    score: np.ndarray
    scored: np.ndarray
    broken: np.ndarray
    won: np.ndarray


class RolloutBuffer:
    """It is on the host, and grows if the steps or the units outnumber its room for them."""

    def __init__(self, spec: EnvSpec, count: int, steps: int, device: torch.device) -> None:
        self.length, self._longest, self._device = 0, 1, device
        room = steps + 1  # for the observation that the rollout ends in
        like = allocate_observation(spec, 0)
        like = like._replace(units=like.units[:, :1])
        self._seen = Observation(*(np.zeros((room, count, *p.shape[1:]), p.dtype) for p in like))
        self._features: list[Features] = []
        flags = (np.zeros((room, count), np.bool_) for _ in range(4))
        self._played = Played(
            next(flags),
            np.zeros((room, count), np.int64),
            np.zeros((room, count, len(spec.argument_names)), np.int64),
            np.zeros((room, count), np.float32),
            np.zeros((room, count), np.int32),
            *flags,
        )

    @property
    def played(self) -> Played:
        return Played(*(part[: self.length] for part in self._played))

    def add_observation(
        self, observation: Observation[np.ndarray], starts: np.ndarray, features: Features | None
    ) -> None:
        step, self._longest = self.length, max(1, observation.unit_count.max())
        units = observation.units[:, : self._longest]
        self._make_room(units.shape[1])
        self._played.starts[step] = starts
        self._features += [features] if features else []
        for stored, part in zip(self._seen, observation, strict=True):
            if part is observation.units:
                stored[step, :, : units.shape[1]] = units
            else:
                stored[step] = part

    def latest(self) -> tuple[Observation[Tensor], Tensor]:
        """The observation that was added last and its `starts`, as `[1, B]` tensors."""
        step = slice(self.length, self.length + 1)
        seen = self._seen._replace(units=self._seen.units[:, :, : self._longest])
        tensors = Observation(*(share(part[step], self._device) for part in seen))
        features = self._features[-1] if self._features else None
        return with_features(tensors, features), share(self._played.starts[step], self._device)

    def add_step(self, action: Action[np.ndarray], step: Step) -> None:
        """What followed the last observation."""
        results = *action, step.reward, step.score, step.scored, step.broken, step.won
        for stored, part in zip(self._played[1:], results, strict=True):
            stored[self.length] = part
        self.length += 1

    def observations(self, first: int, end: int) -> tuple[Observation[Tensor], Tensor]:
        """Those of a stretch of the steps played, and their `starts`."""
        steps = slice(first, min(end, self.length))
        tensors = Observation(*(share(part[steps], self._device) for part in self._seen))
        features = self._features[steps]
        joined = features[0].followed_by(features[1:]) if features else None
        return with_features(tensors, joined), share(self._played.starts[steps], self._device)

    def _make_room(self, units: int) -> None:
        if units > self._seen.units.shape[2]:
            self._seen = self._seen._replace(units=_grown(self._seen.units, 2, units))
        if self.length == len(self._played.starts):
            self._seen = Observation(*(_grown(part, 0, 2 * self.length) for part in self._seen))
            self._played = Played(*(_grown(part, 0, 2 * self.length) for part in self._played))


def _grown(array: np.ndarray, axis: int, size: int) -> np.ndarray:
    larger = np.zeros((*array.shape[:axis], size, *array.shape[axis + 1 :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
