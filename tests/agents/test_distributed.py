from functools import partial

import pytest
import torch
from torch.utils._pytree import tree_map_only

from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.agents.distributed import ALONE
from sc2a2c.agents.learner import Learner
from sc2a2c.training.workers import started
from tests.agents.conftest import build, learn


def change_of_weights(algo, workers):
    """Of two workers, the first has one game and the second three."""
    torch.set_num_threads(1)
    built, rollout = build(algo=algo, entropy_form="per_use", minibatches=1)
    games = slice(None) if workers.size == 1 else slice(1) if workers.leads else slice(1, None)
    share = tree_map_only(torch.Tensor, lambda part: part[:, games], rollout)
    steps = int(share.valid.any(1).sum())  # whole episodes give each worker its own length
    share = tree_map_only(torch.Tensor, lambda part: part[:steps], share)
    learner = Learner(built.policy, built.objective, built._settings, built._chunk, 0, workers)
    parameters = list(built.policy.network.parameters())
    learner.optimizer = torch.optim.SGD(parameters, weight_decay=0.1)  # shows heads passed over
    before = torch.nn.utils.parameters_to_vector(parameters)
    learn(learner, share, annealing=100, workers=workers)
    return workers.gather((torch.nn.utils.parameters_to_vector(parameters) - before).detach())


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_two_workers_make_the_update_of_one_process_with_both_batches(algo):
    (alone,) = change_of_weights(algo, ALONE)
    with started(2, partial(change_of_weights, algo)) as workers:
        first, second = change_of_weights(algo, workers)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, alone, atol=1e-6, rtol=1e-3)
