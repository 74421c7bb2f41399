"""The screen points that a function may click: some for each unit, and a grid of sites.

M is observations, N the most units in one, and R the rows that click.
"""

import enum

import numpy as np
import torch
from torch import Tensor, nn

from sc2a2c.envs.jit import rule
from sc2a2c.envs.spec import ARGUMENT, ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, EnvSpec
from sc2a2c.envs.unit_types import GEYSER, MINERAL_FIELD, REFINERY
from sc2a2c.networks.base import Options
from sc2a2c.networks.entity.candidates.jit import kernel, single
from sc2a2c.networks.entity.candidates.unit_features import CROWD, POINT, SIDE, TYPE, UnitFeatures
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
_LEANING = 2.0  # toward the unit itself, in logits
_LAST_RESORT = -30.0  # a site's logit for a function that needs a unit, if there is none


class Target(enum.IntEnum):
    """What a function's click is for."""

    OWN_UNIT = 0
    RESOURCE = 1
    GEYSER = 2
    SITE = 3
    ANYWHERE = 4


def target_of(function: str, spec: EnvSpec) -> Target:
    # Weights that were trained without vitals had healing aimed like any other order.
    heals = function.startswith("Effect_Heal_") and has_vitals(spec)
    if heals or function in ("select_point", "Load_screen"):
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
    aim_priors: Tensor

    def __init__(self, spec: EnvSpec) -> None:
        super().__init__()
        present, self.size = targets_in(spec), spec.resolution
        aims = _AIMS if Target.ANYWHERE in present else _AIMS[:1]
        across = _BUILDING_SITES if Target.SITE in present else _WALKING_SITES
        line = ((torch.arange(across) + 0.5) * self.size / across).int().numpy()
        self._sites = (line[:, None] * self.size + line).ravel()
        self.aim_count, self.site_count = len(aims), across**2
        # From the frames of `UnitFeatures` to the x of each aim, then to the y.
        steps = [(1, 0, way, 0, along, -side) for way, along, side in aims]
        steps += [(0, 1, 0, way, side, along) for way, along, side in aims]
        self._steps = (torch.tensor(steps) * self.size / SCREEN_WIDTH).T.double().numpy().copy()
        aim_priors = torch.full((len(Target), len(aims), 1), ABSENT)
        aim_priors[Target.ANYWHERE], aim_priors[:, 0] = -_LEANING, 0
        targets = torch.tensor([target_of(name, spec) for name in spec.function_names])
        self.register_buffer("targets", targets, persistent=False)
        self.register_buffer("aim_priors", aim_priors, persistent=False)

    def tabulate(self, units: UnitFeatures, longest: int) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's pixel `[M, C]`, and the logits before any learning `[M, targets, N + 1]`
        of each unit and then of the sites. N is `longest`.
        """
        count = len(units.counts)
        pixels = np.zeros((count, self.aim_count * longest + self.site_count), np.int32)
        pixels[:, -self.site_count :] = self._sites
        priors = np.full((count, len(Target), longest + 1), ABSENT, np.float32)
        points = np.empty(2 * self.aim_count, np.float32)
        _tabulate(units.counts, units.places, self._steps, self.size, pixels, priors, points)
        return pixels, priors

    def forward(self, pixels: Tensor, priors: Tensor, rows: Tensor, functions: Tensor) -> Options:
        """What the tables offer to each row's function."""
        targets = self.targets.index_select(0, functions)
        units, sites = priors[rows, targets].tensor_split([-1], 1)
        aims = self.aim_priors.index_select(0, targets) + units.unsqueeze(1)
        logits = torch.cat([aims.flatten(1), sites.expand(-1, self.site_count)], 1)
        return Options(logits, pixels.index_select(0, rows))


@kernel
def _tabulate(
    counts: np.ndarray,
    places: np.ndarray,
    steps: np.ndarray,
    size: int,
    pixels: np.ndarray,
    priors: np.ndarray,
    points: np.ndarray,
) -> None:
    """Fills `pixels` and `priors`. `points` is working space."""
    aims, longest, first = len(points) // 2, priors.shape[2] - 1, 0
    for row, count in enumerate(counts):
        priors[row, :, longest] = _LAST_RESORT
        for unit in range(count):
            place = places[first + unit]
            points.fill(0)
            # Rounded after each term, as in training: buildings stand on the very edges of pixels.
            for column in range(POINT):
                for index in range(len(points)):
                    points[index] = single(points[index] + steps[column, index] * place[column])
            for aim in range(aims):
                x, y = _inside(points[aim], size), _inside(points[aims + aim], size)
                pixels[row, aim * longest + unit] = y * size + x
            for target in range(priors.shape[1]):
                if _suits(target, place[TYPE], place[SIDE]):
                    # Each kind of unit starts as likely as another, however many it has.
                    priors[row, target, unit], priors[row, target, longest] = -place[CROWD], ABSENT
        priors[row, Target.SITE.value, longest] = 0
        priors[row, Target.ANYWHERE.value, longest] = -_LEANING
        first += count


@rule
def _inside(coordinate: float, size: int) -> int:
    return min(max(int(coordinate), 0), size - 1)


@rule
def _suits(target: int, kind: float, side: float) -> bool:
    return (
        (target == Target.OWN_UNIT.value and side == OWN)
        or (target == Target.RESOURCE.value and (kind == MINERAL_FIELD or kind == REFINERY))
        or (target == Target.GEYSER.value and kind == GEYSER)
        or (target == Target.ANYWHERE.value and (side == ENEMY or side == NEUTRAL))
    )
