import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sc2a2c import discount_rewards
from sc2a2c.agents.algorithms.reinforce import leave_one_out


@pytest.mark.parametrize(
    ("rewards", "lengths", "expected"),
    [
        ([2, 1], [3, 2], [[0.02, 0.2, 2], [0.1, 1, 0]]),
        ([[3, 4, 5], [6, 7, 0]], [3, 2], [[3.45, 4.5, 5], [6.7, 7, 0]]),
        ([[3, 4, 5], [6, 7, torch.nan]], [3, 2], [[3.45, 4.5, 5], [6.7, 7, 0]]),
        ([[3], [6]], [1, 0], [[3.0], [0]]),
        ([5], [1], [[5.0]]),
        ([5], [0], [[]]),
    ],
)
def test_literal_values(rewards, lengths, expected):
    torch.testing.assert_close(discount_rewards(rewards, lengths, 0.1), torch.tensor(expected))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.floats(0, 1), st.integers(0, 99))
def test_the_scan_agrees_with_the_matrix_form(lengths, discount, seed):
    rewards = torch.randn(len(lengths), 9, generator=torch.Generator().manual_seed(seed)).double()
    steps = torch.arange(9, dtype=torch.double)
    matrix = (discount ** (steps[:, None] - steps).clamp(min=0)).tril()
    expected = (rewards * (steps < torch.tensor(lengths)[:, None])) @ matrix
    torch.testing.assert_close(discount_rewards(rewards, lengths, discount), expected)


def test_normalising_counts_no_padding():
    returns = discount_rewards([[2, 1, 99], [5, 99, 99]], [2, 1], normalize=True)
    torch.testing.assert_close(returns, torch.tensor([[0, -1, 0], [1, 0, 0]]) * 1.5**0.5)


@pytest.mark.parametrize(
    ("rewards", "lengths", "message"),
    [([[1, 2]], [3], "from 0 to 2"), ([1], [-1], "whole numbers"), ([1, 2], [1], "must be")],
)
def test_bad_lengths_are_refused(rewards, lengths, message):
    with pytest.raises(ValueError, match=message):
        discount_rewards(rewards, lengths)


def test_the_baseline_is_the_mean_of_the_others_still_running():
    returns = torch.tensor([[1.0, 2, 6], [4, 8, 99], [5, 99, 99]])
    valid = returns < 99
    assert leave_one_out(returns, valid)[valid].tolist() == [4, 3.5, 1.5, 8, 4, 0]
