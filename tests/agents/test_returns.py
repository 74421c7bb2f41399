import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c.agents.algorithms import losses
from sc2a2c.agents.algorithms.ppo import clipped_loss
from sc2a2c.agents.algorithms.reinforce import leave_one_out
from sc2a2c.agents.experience.returns import (
    lambda_returns,
    power_sums,
    returns_to_go,
)


def column(*values):
    return torch.tensor(values)[:, None]


def test_literal_n_step_returns():
    ends = column(False, True, False, False)
    returns = lambda_returns(column(1, 2, 3, 4), column(9.0, 0, 9, 10), ends, 0.5, 1.0)
    assert returns.flatten().tolist() == [2, 2, 7.5, 9]


def slow_return(rewards, next_values, ends, discount, decay, start):
    """The mixture of all n-step returns, from its definition."""
    last = next((t for t in range(start, len(rewards)) if ends[t]), len(rewards) - 1)
    total = 0.0
    for stop in range(start, last + 1):
        gathered = sum(discount ** (t - start) * rewards[t] for t in range(start, stop + 1))
        weight = decay ** (stop - start) * (1 if stop == last else 1 - decay)
        total += weight * (gathered + discount ** (stop - start + 1) * next_values[stop])
    return total


STEPS = st.lists(
    st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.booleans()), min_size=1, max_size=9
)


@given(STEPS, st.floats(0, 1), st.floats(0, 1))
def test_returns_match_the_definition(steps, discount, decay):
    parts = list(zip(*steps, strict=True))
    returns = lambda_returns(*(column(*part) for part in parts), discount, decay)
    expected = [slow_return(*parts, discount, decay, t) for t in range(len(steps))]
    assert returns.flatten().tolist() == pytest.approx(expected, abs=1e-4)


@given(STEPS, STEPS)
def test_returns_never_cross_an_episodes_end(episode, later):
    episode[-1] = (*episode[-1][:2], True)
    alone, followed = (
        lambda_returns(*(column(*part) for part in zip(*steps, strict=True)), 0.9, 0.8)
        for steps in (episode, episode + later)
    )
    assert torch.equal(alone, followed[: len(episode)])


def test_a_column_is_not_broadcast_against_a_row():
    row, ends = torch.ones(3), torch.zeros(3, 1, dtype=torch.bool)
    for call in (
        lambda: lambda_returns(row[:, None], row, ends, 1, 1),
        lambda: returns_to_go(row, ends, 1),
        lambda: leave_one_out(row, ends),
        lambda: power_sums(row, ends),
        lambda: losses.value_loss(row[:, None], row),
        lambda: losses.policy_gradient_loss(row[:, None], row),
        lambda: clipped_loss(row[:, None], row, 0, 1),
    ):
        with pytest.raises(ValueError, match=r"same shape.*\[3\]"):
            call()
