"""The click heads of `CandidateNetwork`, which give a logit for each of R rows' candidates."""

import torch
from torch import Tensor, nn

from sc2a2c.networks.entity.candidates.screen import ScreenCandidates
from sc2a2c.networks.heads import near_zero


class ScreenScorer(nn.Module):
    """A logit for each aim at each unit, then each site."""

    def __init__(self, candidates: ScreenCandidates, unit_width: int, context_width: int) -> None:
        super().__init__()
        self.from_unit = nn.Linear(unit_width, unit_width, bias=False)
        self.from_context = nn.Linear(context_width, unit_width)
        self.aims = near_zero(nn.Linear(unit_width, candidates.aim_count), 0.1)
        self.sites = near_zero(nn.Linear(context_width, candidates.site_count))

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        """`context[R, width]` and `features[R, N, width]` -> `[R, C]`."""
        hidden = self.from_unit(features).add_(self.from_context(context).unsqueeze(1)).relu_()
        # With the aims first, which is the quicker way round for so few outputs.
        aims = torch.addmm(self.aims.bias[:, None], self.aims.weight, hidden.flatten(0, 1).T)
        return torch.cat([*aims.view(-1, *features.shape[:2]), self.sites(context)], 1)


class DirectionScorer(nn.Module):
    def __init__(self, width: int, context_width: int) -> None:
        super().__init__()
        self.from_direction = nn.Linear(width, width, bias=False)
        self.from_context = nn.Linear(context_width, width)
        self.out = near_zero(nn.Linear(width, 1), 0.1)

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        """`context[R, width]` and `features[R, directions, width]` -> `[R, directions]`."""
        hidden = (self.from_direction(features) + self.from_context(context)[:, None]).relu_()
        return self.out(hidden).squeeze(-1)
