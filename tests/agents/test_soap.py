"""SOAP against a slow reference, which works on flat vectors with one Kronecker-product basis."""

import numpy as np
import pytest
import torch

from sc2a2c.agents.soap import Soap

RATE, EPSILON = 0.01, 1e-7


def reference(gradients):
    """The weights after each step, from zeros."""
    rows, columns = gradients[0].shape
    left, right = np.zeros((rows, rows)), np.zeros((columns, columns))
    basis, weights, mean, mean_square = np.eye(rows * columns), 0, 0, np.zeros(rows * columns)
    for step, gradient in enumerate(gradients, 1):
        mean = 0.9 * mean + 0.1 * gradient.ravel()
        mean_square = 0.99 * mean_square + 0.01 * (basis.T @ gradient.ravel()) ** 2
        size = np.sqrt(mean_square / (1 - 0.99**step)) + EPSILON
        weights = weights - RATE * basis @ (basis.T @ mean / (1 - 0.9**step) / size)
        left = 0.99 * left + 0.01 * gradient @ gradient.T
        right = 0.99 * right + 0.01 * gradient.T @ gradient
        if step % 20 == 0:
            renewed = np.kron(np.linalg.eigh(left)[1], np.linalg.eigh(right)[1])
            mean_square, basis = (renewed.T @ basis) ** 2 @ mean_square, renewed
        yield weights.reshape(rows, columns)


def steps_of(make_optimizer, gradients):
    weights = torch.zeros(gradients[0].shape, requires_grad=True)
    optimizer = make_optimizer([weights])
    for gradient in gradients:
        weights.grad = torch.tensor(gradient, dtype=torch.float32)
        optimizer.step()
        yield weights.detach().numpy().copy()


def soap(parameters):
    return Soap(parameters, RATE, EPSILON)


def adam(parameters):
    return torch.optim.Adam(parameters, RATE, (0.9, 0.99), EPSILON)


@pytest.mark.parametrize("shape", [(3, 5), (6, 2), (1, 4)])
def test_it_is_adam_in_the_eigenbasis_of_the_gradients(shape):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=(size, size)) for size in shape)
    gradients = left @ random.normal(0.3, size=(70, *shape)) @ right
    ours = np.array(list(steps_of(soap, gradients)))
    np.testing.assert_allclose(ours, list(reference(gradients)), atol=2e-4)
    assert abs(ours[-1] - list(steps_of(adam, gradients))[-1]).max() > 0.02


@pytest.mark.parametrize("shape", [(7,), (257, 2), (2, 3, 2)])
def test_all_but_a_small_matrix_gets_plain_adam(shape):
    gradients = np.random.default_rng(0).normal(size=(45, *shape))
    np.testing.assert_allclose(*(list(steps_of(o, gradients)) for o in (soap, adam)), atol=1e-6)


def test_slow_weights_take_a_fifth_of_the_step():
    gradients = np.random.default_rng(0).normal(size=(25, 3, 4))
    slowly = steps_of(lambda weights: Soap(weights, RATE, EPSILON, set(weights)), gradients)
    np.testing.assert_allclose(np.array([*slowly]) * 5, [*steps_of(soap, gradients)], atol=1e-6)
