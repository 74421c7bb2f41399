"""The screen points that a function may click: some for each unit, and a grid of sites."""

import enum
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sc2a2c.envs.jit import rule
from sc2a2c.envs.spec import ARGUMENT, ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, EnvSpec
from sc2a2c.envs.unit_types import GEYSER, MINERAL_FIELD, REFINERY
from sc2a2c.networks.entity.candidates.features import CandidateFeatures
from sc2a2c.networks.entity.candidates.jit import kernel, single
from sc2a2c.networks.entity.candidates.unit_features import CROWD, POINT, SIDE, TYPE
from sc2a2c.networks.entity.vitals import has_vitals
from sc2a2c.networks.heads import ABSENT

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
_LANES = 28  # the x and y of every aim, rounded up to whole vectors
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
        by_column = nn.functional.pad(self.steps.T.double(), (0, _LANES - len(steps))).contiguous()
        tables = self.targets, by_column, self.sites.int(), aim_priors, site_priors[:, 0]
        self._host_tables = tuple(table.numpy() for table in tables)

    def forward(self, places: Tensor, functions: Tensor) -> tuple[Tensor, Tensor]:
        """Each candidate's pixel, and its logit before any learning: `[R, C]`, in float32.

        `places[R, N, columns]` are those of `UnitFeatures`, padded with zeros.
        """
        frames, targets = places[..., :POINT].permute(2, 0, 1), self.targets[functions]
        points = (self.steps @ frames.flatten(1)).floor_().clamp_(0, self.size - 1)
        x, y = points.view(2, self.aim_count, len(places), -1)
        pixels = x.add_(y, alpha=self.size).transpose(0, 1).flatten(1)
        suits = _suits(targets[:, None], places[..., TYPE], places[..., SIDE])
        # Each kind of unit starts as likely as another, however many it has.
        unit_priors = torch.where(suits, -places[..., CROWD], ABSENT)
        priors = self.aim_priors[targets][..., None] + unit_priors[:, None]
        site_priors = self.site_priors[targets]
        is_spare = (site_priors == _LAST_RESORT) & suits.any(1, keepdim=True)
        site_priors = site_priors.masked_fill(is_spare, ABSENT).expand(-1, self.site_count)
        return (
            torch.cat([pixels, self.sites.expand(len(places), -1)], 1),
            torch.cat([priors.flatten(1), site_priors], 1),
        )

    def without_padding(
        self, features: CandidateFeatures, rows: np.ndarray, functions: np.ndarray
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Only the candidates that suit each function.

        Returns `[2, P]`, each suitable unit and its place in `rows`, and the arrays of `Options`
        for scores that hold `[R, sites]` and then `[P, aims]`.
        """
        units = int(features.units.counts[rows].sum())
        most = units * self.aim_count + len(rows) * self.site_count
        pairs, offsets = np.empty((2, units), np.int64), np.zeros(len(rows) + 1, np.int64)
        options = np.empty(most, np.int32), np.empty(most, np.float32), np.empty(most, np.int32)
        seen = features.units.places, features.offsets, rows, functions
        arguments: tuple[Any, ...] = *seen, self.size, *self._host_tables, pairs, *options, offsets
        arguments += (np.empty(_LANES, np.float32),)
        count = _list_options(*arguments)
        return pairs[:, :count].copy(), (*options, offsets)


@rule
def _suits(target: Any, kind: Any, side: Any) -> Any:
    """For numbers and tensors alike."""
    return (
        (target == Target.OWN_UNIT.value) & (side == OWN)
        | (target == Target.RESOURCE.value) & ((kind == MINERAL_FIELD) | (kind == REFINERY))
        | (target == Target.GEYSER.value) & (kind == GEYSER)
        | (target == Target.ANYWHERE.value) & ((side == ENEMY) | (side == NEUTRAL))
    )


@kernel
def _list_options(
    places: np.ndarray,
    first_units: np.ndarray,
    rows: np.ndarray,
    functions: np.ndarray,
    size: int,
    targets: np.ndarray,
    steps: np.ndarray,
    sites: np.ndarray,
    aim_priors: np.ndarray,
    site_priors: np.ndarray,
    pairs: np.ndarray,
    index: np.ndarray,
    priors: np.ndarray,
    pixels: np.ndarray,
    offsets: np.ndarray,
    points: np.ndarray,
) -> int:
    """Returns the number of pairs. `points` is working space."""
    aims, pair, option = aim_priors.shape[1], 0, 0
    for number, row in enumerate(rows):
        target = targets[functions[number]]
        for unit in range(first_units[row], first_units[row + 1]):
            place = places[unit]
            if not _suits(target, place[TYPE], place[SIDE]):
                continue
            _write_points(steps, place, points)
            for aim in range(aims if target == Target.ANYWHERE.value else 1):
                x, y = int(points[aim]), int(points[aims + aim])
                pixels[option] = min(max(y, 0), size - 1) * size + min(max(x, 0), size - 1)
                index[option] = len(rows) * len(sites) + pair * aims + aim
                priors[option] = aim_priors[target, aim] - place[CROWD]
                option += 1
            pairs[0, pair], pairs[1, pair] = unit, number
            pair += 1
        if site_priors[target] > _LAST_RESORT or option == offsets[number]:
            for site, pixel in enumerate(sites):
                index[option] = number * len(sites) + site
                priors[option], pixels[option] = site_priors[target], pixel
                option += 1
        offsets[number + 1] = option
    return pair


@rule
def _write_points(steps: np.ndarray, place: np.ndarray, points: np.ndarray) -> None:
    """It rounds as a matrix product does, since buildings stand on the very edges of pixels."""
    for lane in range(_LANES):
        total = single(0)
        for column in range(POINT):
            total = single(total + steps[column, lane] * place[column])
        points[lane] = total
