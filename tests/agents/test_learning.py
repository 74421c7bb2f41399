import dataclasses

import pytest
import torch

from agents.learner import Learner, NonFiniteError
from agents.objectives import A2C
from agents.policy import Policy
from agents.rollout import Collector
from envs.sim.env import SimEnv
from envs.tables import make_spec
from networks.base import Network, Output

CPU = torch.device("cpu")
PLAIN = A2C(0.5, 1.0, 1.0, 0.25, False, "sampled", 0.1, 0.0, False)


class ClockReader(Network):
    """Its value is 10 + the clock, and its state counts the steps of the episode."""

    def __init__(self, spec):
        super().__init__(spec)
        self.logits = torch.nn.Parameter(torch.zeros(len(spec.function_ids)))
        self.value = torch.nn.Parameter(torch.tensor(10.0))

    def initial_state(self, count):
        return (torch.zeros(count),)

    def forward(self, observation, starts, state):
        (age,) = state
        for start in starts:
            age = age * ~start + 1

        def flat(argument, rows, functions):
            return torch.zeros(len(rows), self.spec.argument_sizes[argument])

        logits = self.logits.expand(*starts.shape, -1)
        return Output(logits, self.value + observation.clock, flat), (age,)


def setup(sees_clock=False):
    spec = make_spec(step_loops=480, functions=["select_army"])  # four steps an episode
    network = ClockReader(spec)
    network.sees_clock = sees_clock
    policy = Policy(network, CPU)
    return policy, Collector(SimEnv("MoveToBeacon", spec, 3), policy, 0)


@pytest.mark.parametrize(("sees_clock", "at_the_end"), [(False, 11), (True, 0)])
def test_the_timer_bootstraps_from_the_final_observation_unless_it_is_seen(sees_clock, at_the_end):
    _, collector = setup(sees_clock)
    rollout = collector.collect(6)
    assert rollout.next_values[:, 0].tolist() == [10.25, 10.5, 10.75, at_the_end, 10.25, 10.5]
    assert rollout.ends[:, 0].tolist() == [False, False, False, True, False, False]
    assert rollout.starts[:, 0].tolist() == [True, False, False, False, True, False]
    assert rollout.scores == [0, 0, 0]
    assert collector.collect(1).state[0].tolist() == [2, 2, 2]


def test_the_a2c_loss_and_its_gradient():
    policy, collector = setup()
    rollout = collector.collect(1)._replace(rewards=torch.tensor([[1.0, 2, 6]]))
    rollout.action.function[:] = torch.tensor([0, 0, 1])
    rollout.action.arguments[..., 7] = torch.tensor([-1, -1, 0])
    advantages = torch.tensor([1.0, 2, 6]) + 0.5 * 10.25 - 10
    log2 = 0.6931472
    expected = (advantages * torch.tensor([1, 1, 2]) * log2).mean()
    expected += 0.25 * advantages.square().mean() - 0.1 * log2
    loss = PLAIN(policy, rollout, 1.0).total
    assert loss.item() == pytest.approx(expected.item())
    loss.backward()
    assert policy.network.value.grad.item() == pytest.approx(-0.5 * advantages.mean().item())
    toward_no_op = (advantages * torch.tensor([0.5, 0.5, -0.5])).mean().item()
    assert policy.network.logits.grad.tolist() == pytest.approx([-toward_no_op, toward_no_op])

    normalized = dataclasses.replace(PLAIN, normalize_entropy=True)(policy, rollout, 1.0).total
    assert normalized.item() == pytest.approx(expected.item() + 0.1 * log2 - 0.1)


def test_a_non_finite_loss_leaves_the_weights_alone():
    policy, collector = setup()
    learner = Learner(policy, PLAIN, torch.optim.SGD(policy.network.parameters()), 1.0)
    rollout = collector.collect(2)
    rollout.rewards[0, 0] = torch.inf
    with pytest.raises(NonFiniteError):
        learner.update(rollout, 0.1)
    assert policy.network.value.item() == 10
