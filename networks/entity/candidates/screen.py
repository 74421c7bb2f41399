"""The screen points that a function may click: some for each unit, and a grid of sites."""

import enum

import torch
from torch import Tensor, nn

from sc2a2c.envs.spec import ARGUMENT, ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, UNIT, EnvSpec
from sc2a2c.envs.unit_types import GEYSER, MINERAL_FIELD, REFINERY
from sc2a2c.networks.entity.candidates.unit_features import UnitFeatures
from sc2a2c.networks.entity.vitals import has_vitals
from sc2a2c.networks.heads import ABSENT, near_zero

# A candidate is the selection's centre, plus this share of the way to a unit, plus so many world
# units along that way and across it. The first is the unit itself.
_AIMS = (
    (1, 0, 0),
    (1, 3, 0),  # through it
    *((1, 0, side * 0.7) for side in (-1, 1)),  # its edge
    *((1, 2, side * 2) for side in (-1, 1)),  # past it
    *((1, -2, side * 6) for side in (-1, 1)),  # its flank
    *((0, 0, side * 5) for side in (-1, 1)),  # a step aside
    (0, -1.5, 0),  # a step back
    (0, -5, 0),  # away from it
    (0, 1, 0),  # close ranks
)
_BUILDING_SITES, _WALKING_SITES = 12, 3  # across the screen
_LEANING = 2.0  # toward the unit itself, in logits
_LAST_RESORT = -30.0  # a site's logit for a function that needs a unit, as there may be none


class Target(enum.IntEnum):
    """What a function's click is for."""

    OWN_UNIT = 0
    RESOURCE = 1
    GEYSER = 2
    SITE = 3
    ANYWHERE = 4


def target_of(function: str, spec: EnvSpec) -> Target:
    # Weights that were trained without vitals had healing aimed like any other order.
    if function == "select_point" or (function.startswith("Effect_Heal_") and has_vitals(spec)):
        return Target.OWN_UNIT
    if function.startswith(("Harvest_Gather", "Rally_Workers")):
        return Target.RESOURCE
    if function.startswith("Build_"):
        return Target.GEYSER if function.startswith("Build_Refinery") else Target.SITE
    return Target.ANYWHERE


def targets_in(spec: EnvSpec) -> set[Target]:
    rows = zip(spec.function_names, spec.uses, strict=True)
    return {target_of(name, spec) for name, uses in rows if uses[ARGUMENT.screen]}


class ScreenCandidates(nn.Module):
    """Lists C = aims * N + sites candidates for each row. It has no weights."""

    targets: Tensor
    steps: Tensor
    sites: Tensor
    aim_priors: Tensor
    site_priors: Tensor

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        present, self.size = targets_in(spec), spec.resolution
        aims = _AIMS if Target.ANYWHERE in present else _AIMS[:1]
        across = _BUILDING_SITES if Target.SITE in present else _WALKING_SITES
        line = ((torch.arange(across) + 0.5) * self.size / across).floor()
        self.aim_count, self.site_count = len(aims), across**2
        # From the frames of `UnitFeatures` to the x of each aim, then to the y.
        steps = [(1, 0, way, 0, along, -side) for way, along, side in aims]
        steps += [(0, 1, 0, way, side, along) for way, along, side in aims]
        aim_priors = torch.full((len(Target), len(aims)), ABSENT)
        aim_priors[Target.ANYWHERE], aim_priors[:, 0] = -_LEANING, 0
        site_priors = torch.full((len(Target), 1), _LAST_RESORT)
        site_priors[Target.SITE], site_priors[Target.ANYWHERE] = 0, -_LEANING
        for name, table in {
            "targets": torch.tensor([target_of(name, spec) for name in spec.function_names]),
            "steps": torch.tensor(steps) * self.size / SCREEN_WIDTH,
            "sites": (line[:, None] * self.size + line).flatten(),
            "aim_priors": aim_priors,
            "site_priors": site_priors,
        }.items():
            self.register_buffer(name, table, persistent=False)

    def forward(self, seen: UnitFeatures, rows: Tensor, functions: Tensor) -> tuple[Tensor, Tensor]:
        """Each candidate's pixel, and its logit before any learning: `[R, C]`, in float32."""
        frames, targets = seen.frames.index_select(1, rows), self.targets[functions]
        places = (self.steps @ frames.flatten(1)).floor_().clamp_(0, self.size - 1)
        x, y = places.view(2, self.aim_count, len(rows), -1)
        pixels = x.add_(y, alpha=self.size).transpose(0, 1).flatten(1)
        priors = self.aim_priors[targets][..., None] + _suitability(seen, rows, targets)[:, None]
        site_priors = self.site_priors[targets].expand(-1, self.site_count)
        return (
            torch.cat([pixels, self.sites.expand(len(rows), -1)], 1),
            torch.cat([priors.flatten(1), site_priors], 1),
        )


def _suitability(seen: UnitFeatures, rows: Tensor, targets: Tensor) -> Tensor:
    """`[R, N]` logits. Each kind of unit starts as likely as another, however many it has."""
    kind, side = seen.columns[UNIT.unit_type][rows], seen.columns[UNIT.alliance][rows]
    by_target = [
        side == OWN,
        (kind == MINERAL_FIELD) | (kind == REFINERY),
        kind == GEYSER,
        torch.zeros_like(side, dtype=torch.bool),
        (side == ENEMY) | (side == NEUTRAL),
    ]
    suits = torch.stack(by_target)[targets, torch.arange(len(rows), device=rows.device)]
    return torch.where(suits, -seen.crowd[rows], ABSENT)


class ScreenScorer(nn.Module):
    """The click head of `CandidateNetwork`: a logit for each aim at each unit, then each site."""

    def __init__(self, candidates: ScreenCandidates, unit_width: int, context_width: int) -> None:
        super().__init__()
        self.from_unit = nn.Linear(unit_width, unit_width, bias=False)
        self.from_context = nn.Linear(context_width, unit_width)
        self.aims = near_zero(nn.Linear(unit_width, candidates.aim_count), 0.1)
        self.sites = near_zero(nn.Linear(context_width, candidates.site_count))

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        """`context[R, width]` and `features[R, N, width]` -> `[R, C]`."""
        hidden = (self.from_unit(features) + self.from_context(context)[:, None]).relu_()
        return torch.cat([self.aims(hidden).mT.flatten(1), self.sites(context)], 1)
