"""`CandidateNetwork.forward` in NumPy, for acting on the CPU. B is environments, U units.

A step is so little arithmetic that torch's calls take three times as long as the work. Learning
goes through the torch network, and the tests hold the two to the same probabilities.
"""

from typing import Any

import numpy as np
from torch import nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import ARGUMENT
from sc2a2c.networks.base import ArrayOutput, Options, State
from sc2a2c.networks.entity.candidates.features import CandidateFeatures
from sc2a2c.networks.entity.candidates.jit import kernel, single
from sc2a2c.networks.entity.candidates.pooling import pool_arrays

_NO_ROWS = np.zeros(0, np.int64)


class FrozenNetwork:
    def __init__(self, network: Any) -> None:
        """Of a `CandidateNetwork` with its default parts, and without attention or memory."""
        names = network.spec.argument_names
        self._screen, self._never_queued = network.screen, network.never_queued.numpy()
        self._units, self._value = _linear_layers(network.units), _linear_layers(network.value)
        self._directions = _linear_layers(network.directions) if network.minimap_directions else []
        self._summarises_directions = network.summarises_directions
        self._summary, self._trunk = _Linear(network.summary), _Linear(network.trunk)
        self._function = _array(network.function.weight), _array(network.function.bias)
        self._last_function = _array(network.last_function.weight)
        self._chosen_function = _array(network.chosen_function.weight)
        self._flat = {names.index(name): _Linear(head) for name, head in network.flat.items()}
        self._scorers = {names.index(n): _linear_layers(s) for n, s in network.spatial.items()}

    def __call__(
        self, observation: Observation[np.ndarray], seen: CandidateFeatures, state: State
    ) -> tuple[ArrayOutput, State]:
        units, ring = _encode(self._units, seen.units.inputs), seen.directions
        parts = [pool_arrays(units, seen), seen.units.totals]
        if ring:
            directions = ring.inputs
        if self._summarises_directions:
            directions = _encode(self._directions, directions)
            parts.append(np.einsum("bdw->bw", directions) / directions.shape[1])
        last = self._last_function, observation.last_action[:, 0] + np.int64(1)
        summary = self._summary.relu(np.concatenate(parts, 1), last)
        hidden = self._trunk.relu(summary)
        value = self._value[1](self._value[0].relu(summary))[:, 0]

        def function_logits(functions: np.ndarray) -> np.ndarray:
            weight, bias = self._function
            return np.dot(hidden, weight.take(functions, 0).T) + bias.take(functions)

        def context(rows: np.ndarray, functions: np.ndarray) -> np.ndarray:
            return hidden.take(rows, 0) + self._chosen_function.take(functions, 0)

        def argument_logits(argument: int, rows: np.ndarray, functions: np.ndarray) -> np.ndarray:
            if argument == ARGUMENT.queued:
                return self._never_queued[None].repeat(len(rows), 0)
            return self._flat[argument](context(rows, functions))

        def click_options(
            argument: int, rows: np.ndarray, functions: np.ndarray
        ) -> Options[np.ndarray]:
            from_place, from_context, out, *sites = self._scorers[argument]
            chosen = context(rows, functions)
            if ring and argument == ARGUMENT.minimap:
                places = directions.take(rows, 0)
                if not self._summarises_directions:
                    places = _encode(self._directions, places)
                added = from_context(chosen), np.arange(len(rows)).repeat(places.shape[1])
                scores = out(from_place.relu(places.reshape(-1, places.shape[2]), added))
                return Options(scores.ravel(), *ring.listed(rows))
            (suitable, owners), listed = self._screen.without_padding(seen, rows, functions)
            scores = out(from_place.relu(units.take(suitable, 0), (from_context(chosen), owners)))
            return Options(np.concatenate([sites[0](chosen), scores], None), *listed)

        output = ArrayOutput(function_logits, value, argument_logits, click_options)
        return output, seen.fog_memory or state


class _Linear:
    def __init__(self, layer: nn.Linear) -> None:
        # Copied with the outputs last, in which order BLAS is quicker.
        self.weight = layer.weight.numpy(force=True).T.copy()
        has_bias = layer.bias is not None
        self.bias = _array(layer.bias) if has_bias else np.zeros(layer.out_features, np.float32)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.dot(inputs, self.weight)
        _finish(outputs, self.bias, outputs, _NO_ROWS, False)
        return outputs

    def relu(
        self, inputs: np.ndarray, added: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """`added` is a table, and the row of it to add to each output before the ReLU."""
        outputs = np.dot(inputs, self.weight)
        table, rows = added or (outputs, _NO_ROWS)
        _finish(outputs, self.bias, table, rows, True)
        return outputs


@kernel
def _finish(
    outputs: np.ndarray, bias: np.ndarray, table: np.ndarray, rows: np.ndarray, relu: bool
) -> None:
    least = single(0) if relu else single(-np.inf)
    for number, output in enumerate(outputs):
        if len(rows) > 0:
            added = table[rows[number]]
            for column in range(len(output)):
                output[column] += added[column]
        for column in range(len(output)):
            total = output[column] + bias[column]
            output[column] = least if total < least else total


def _array(parameter: nn.Parameter) -> np.ndarray:
    return parameter.numpy(force=True).copy()


def _linear_layers(module: nn.Module) -> list[_Linear]:
    return [_Linear(layer) for layer in module.children() if isinstance(layer, nn.Linear)]


def _encode(layers: list[_Linear], inputs: np.ndarray) -> np.ndarray:
    """`[..., inputs]` -> `[..., width]`."""
    outputs = layers[1].relu(layers[0].relu(inputs.reshape(-1, inputs.shape[-1])))
    return outputs.reshape(*inputs.shape[:-1], outputs.shape[1])
