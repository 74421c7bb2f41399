import itertools

import pytest
import torch

from sc2a2c.agents.algorithms.qcritic import assess
from sc2a2c.agents.policy.distribution import UNUSED, ActionDistribution, ActionSpace, heads_used
from sc2a2c.envs.interface import Action
from sc2a2c.networks.base import ActionValues, Output

USES = torch.tensor([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], dtype=torch.bool)
SIZES = (3, 2)
SPACE = ActionSpace(USES, (0, 1), SIZES)
AVAILABLE = torch.tensor([True, True, True, False])


def make_logits(scale=1.0, seed=0):
    """The function's, then each argument's given the function."""
    generator = torch.Generator().manual_seed(seed)
    shapes = [(4,), (4, 3), (4, 2)]
    return [(scale * torch.randn(s, generator=generator)).requires_grad_() for s in shapes]


def distribution(logits, rows, available=AVAILABLE):
    output = Output(logits[0].expand(1, rows, -1), None, lambda k, _, f: logits[1 + k][f])
    return ActionDistribution(output, available.expand(1, rows, -1), SPACE)


def enumerate_actions(logits):
    """Every action, with its probability worked out the slow way."""
    weights = logits[0].double().exp() * AVAILABLE
    functions, arguments, probabilities = [], [], []
    for f in AVAILABLE.nonzero().flatten().tolist():
        for values in itertools.product(
            *(range(n) if USES[f, k] else [-1] for k, n in enumerate(SIZES))
        ):
            p = weights[f] / weights.sum()
            for k, value in enumerate(values):
                if value >= 0:
                    head = logits[1 + k][f].double().exp()
                    p = p * head[value] / head.sum()
            functions.append(f)
            arguments.append(values)
            probabilities.append(p)
    return Action(*(torch.tensor([p])[:, :, None] for p in (functions, arguments))), torch.stack(
        probabilities
    )


def assert_same_value_and_gradients(ours, reference, logits):
    assert ours.item() == pytest.approx(reference.item(), abs=1e-5)
    gradients = (
        torch.autograd.grad(value, logits, retain_graph=True) for value in (ours, reference)
    )
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_log_probabilities_and_entropy_match_enumeration(seed):
    logits = make_logits(seed=seed)
    actions, probabilities = enumerate_actions(logits)
    policy = distribution(logits, len(probabilities))
    log_probs = policy.log_prob(actions)[0]
    assert log_probs.exp().sum().item() == pytest.approx(1)
    for ours, reference in zip(log_probs, probabilities.log(), strict=True):
        assert_same_value_and_gradients(ours, reference, logits)
    joint = -(probabilities * probabilities.log()).sum()
    expected_over_actions = (log_probs.exp() * policy.entropy(actions)[0]).sum()
    assert_same_value_and_gradients(expected_over_actions, joint, logits)


def test_samples_follow_the_enumerated_probabilities():
    logits = make_logits()
    actions, probabilities = enumerate_actions(logits)
    drawn = distribution(logits, 40_000).sample(torch.Generator().manual_seed(0))
    same = (actions.function[0] == drawn.function[0].T).T
    same &= (drawn.arguments[0] == actions.arguments[0].transpose(0, 1)).all(-1)
    assert same.any(1).all()
    torch.testing.assert_close(same.double().mean(0), probabilities.detach(), atol=0.008, rtol=0)


def test_the_mode_takes_the_likeliest_available_function_and_its_arguments():
    logits = [torch.tensor([0.0, 1, 2, 9]), torch.eye(4, 3), torch.tensor([[0.0, 1]] * 4)]
    action = distribution(logits, 1).mode()
    assert (action.function.item(), action.arguments.flatten().tolist()) == (2, [2, 1])


@pytest.mark.parametrize("legal", [-1e4, 1e4])
@pytest.mark.parametrize("available", [AVAILABLE, torch.tensor([False, False, True, False])])
def test_extreme_logits_never_pick_the_unavailable_and_stay_finite(legal, available):
    logits = make_logits(scale=1e4)
    logits[0] = torch.where(available, legal, 1e4).requires_grad_()
    policy = distribution(logits, 5000, available)
    action = policy.sample(torch.Generator().manual_seed(0))
    assert available[action.function].all()
    total = (policy.log_prob(action) + policy.entropy(action)).sum()
    gradients = torch.autograd.grad(total, logits)
    assert all(value.isfinite().all() for value in (total, *gradients))
    assert not gradients[0][~available].any()


def test_nan_logits_still_give_a_legal_action():
    action = distribution(make_logits(scale=torch.nan), 50).sample()
    assert AVAILABLE[action.function].all()
    assert (action.arguments < torch.tensor(SIZES)).all()


def test_computing_every_head_for_every_row_as_a_gpu_does_changes_nothing(monkeypatch):
    logits = make_logits()
    actions, probabilities = enumerate_actions(logits)
    sparse = distribution(logits, len(probabilities))
    expected = sparse.heads(actions)
    module = "sc2a2c.agents.policy.distribution"
    monkeypatch.setattr(f"{module}.needed", lambda mask: torch.arange(mask.shape[-1]))
    monkeypatch.setattr(
        f"{module}.needed_rows", lambda mask, some: dict.fromkeys(some, torch.arange(len(mask)))
    )
    dense = distribution(logits, len(probabilities))
    torch.testing.assert_close(dense.heads(actions), expected)
    assert_same_value_and_gradients(dense.log_prob(actions).sum(), expected.log_prob.sum(), logits)
    action = dense.sample(torch.Generator().manual_seed(0))
    assert torch.equal(action.arguments >= 0, USES[action.function])


def test_living_actors_choose_apart_and_a_dead_one_counts_for_nothing():
    logits = make_logits()
    available = torch.stack([AVAILABLE, torch.zeros(4, dtype=torch.bool), ~AVAILABLE])
    output = Output(logits[0].expand(1, 50, 3, -1), None, lambda k, _, f: logits[1 + k][f])
    team = ActionDistribution(output, available.expand(1, 50, -1, -1), SPACE)
    action = team.sample(torch.Generator().manual_seed(0))
    assert [set(part.tolist()) for part in action.function[0].T] == [{0, 1, 2}, {UNUSED}, {3}]
    assert (action.arguments[:, :, 1] == UNUSED).all()
    for method in (ActionDistribution.log_prob, ActionDistribution.entropy):
        apart = sum(
            method(distribution(logits, 50, available[a]), Action(*(p[:, :, [a]] for p in action)))
            for a in (0, 2)
        )
        torch.testing.assert_close(method(team, action), apart)
        assert_same_value_and_gradients(method(team, action).mean(), apart.mean(), logits)


def assess_every_action(logits, raw):
    actions, probabilities = enumerate_actions(logits)
    rows = len(probabilities)
    critic = ActionValues(raw[0].expand(1, rows, -1), None, lambda k, _, f: raw[1 + k][f])
    choices = distribution(logits, rows).choices(actions)
    return assess(choices, heads_used(actions), critic, 2.0), probabilities


@pytest.mark.parametrize("seed", range(3))
def test_the_all_actions_gradient_equals_enumeration(seed):
    logits, raw = make_logits(seed=seed), make_logits(seed=seed + 10)
    judged, probabilities = assess_every_action(logits, raw)
    exact = (probabilities * judged.advantage[0].detach()).sum()
    assert exact.item() == pytest.approx(0, abs=1e-6)  # the policy's mean of Q is V
    assert_same_value_and_gradients(
        (probabilities.detach() * judged.expected[0]).sum(), exact, logits
    )
    assert torch.autograd.grad(exact, logits)[0].abs().max() > 0.01
    assert torch.autograd.grad(judged.advantage.sum(), logits, allow_unused=True) == (None,) * 3


def test_the_critic_terms_skip_the_unavailable_and_attract_the_actor():
    logits = [torch.zeros(shape, requires_grad=True) for shape in [(4,), (4, 3), (4, 2)]]
    raw = [torch.tensor([1.0, 2, 6, 99]), torch.tensor([[0.0, 0, 3]] * 4), torch.zeros(4, 2)]
    judged, _ = assess_every_action(logits, raw)
    # The first action is function 0 alone; the next is function 1 with its argument at 0.
    assert judged.advantage[0, :2].tolist() == pytest.approx([-2, -1 - 1])
    assert judged.variance[0, :2].tolist() == pytest.approx([14 / 3, 14 / 3 + 2])
    assert judged.largest[0, :2].tolist() == pytest.approx([3, 3])
    (gradient,) = torch.autograd.grad(judged.cross_entropy[0, 0], logits[0])
    toward = (2 * raw[0][:3]).softmax(0)
    assert gradient.tolist() == pytest.approx([*(1 / 3 - toward).tolist(), 0], abs=1e-6)
