import itertools

import pytest
import torch

from agents.distribution import ActionDistribution
from agents.losses import entropy_terms
from envs.interface import Action
from networks.base import Output

USES = torch.tensor([[0, 0], [1, 0], [1, 1], [0, 1]], dtype=torch.bool)
SIZES = (3, 2)
AVAILABLE = torch.tensor([True, True, True, False])


def make_logits(scale=1.0, seed=0):
    """The function's, then each argument's given the function."""
    generator = torch.Generator().manual_seed(seed)
    shapes = [(4,), (4, 3), (4, 2)]
    return [(scale * torch.randn(s, generator=generator)).requires_grad_() for s in shapes]


def distribution(logits, rows, available=AVAILABLE):
    output = Output(logits[0].expand(1, rows, -1), None, lambda k, _, f: logits[1 + k][f])
    return ActionDistribution(output, available.expand(1, rows, -1), USES)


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
    return Action(torch.tensor([functions]), torch.tensor([arguments])), torch.stack(probabilities)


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
    same = (actions.function == drawn.function.T) & (
        drawn.arguments.transpose(0, 1) == actions.arguments
    ).all(-1)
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


def test_entropy_forms():
    logits = [torch.zeros(4), torch.zeros(4, 3), torch.zeros(4, 2)]
    action = Action(torch.tensor([[0, 0, 0, 1]]), torch.tensor([[[-1, -1]] * 3 + [[2, -1]]]))
    heads = distribution(logits, 4).heads(action)
    log3 = 1.0986123
    assert entropy_terms(heads, "per_use").tolist() == pytest.approx([log3, log3, 0])
    assert entropy_terms(heads, "sampled").tolist() == pytest.approx([log3, log3 / 4, 0])
