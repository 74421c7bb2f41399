"""The unit features in plain torch, as the released weights were trained on them.

M is observations, and N units with padding. Each quantity is an `[M, N]` plane.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, SCREEN_WIDTH, UNIT
from sc2a2c.envs.unit_types import (
    BANELING,
    BARRACKS,
    COMMAND_CENTER,
    GEYSER,
    MARINE,
    MINERAL_FIELD,
    REFINERY,
    SCV,
    SUPPLY_DEPOT,
)

_KINDS = (SCV, COMMAND_CENTER, SUPPLY_DEPOT, BARRACKS, REFINERY, MINERAL_FIELD, MARINE, GEYSER)
_POOLED_KINDS = 5  # the first of those
_MOVE, _ATTACK, _GATHER, _RETURN = 331, 12, 264, 269  # pysc2's function ids

_LENGTH = 6.0  # world units that make an input of 1
_MIDDLE = SCREEN_WIDTH / 2
_COOLDOWN = 15.0
_NEIGHBOURHOOD = 7.0  # a little over a marine's range
_HANDFUL = 4.0
_TINY = 1e-3

Pair = tuple[Tensor, Tensor]  # x and y


class UnitFeatures(NamedTuple):
    inputs: Tensor  # [inputs, M, N]
    groups: Tensor  # [M, groups, N]: each unit's share in a group's mean
    totals: Tensor  # [M, totals]: the groups' sizes, each side's strength, the selection's centre
    columns: Tensor  # [features, M, N]: the unit list
    frames: Tensor  # [6, M, N]: the selection's centre, the offset from it, and its direction
    crowd: Tensor  # [M, N]: the log of how many share a unit's kind


class _Scene(NamedTuple):
    columns: Tensor
    own: Tensor
    foreign: Tensor
    selected: Tensor
    points: Pair
    outward: Pair
    distance: Tensor  # from the selection's centre


def unit_features(units: Tensor, *, fights: bool, builds: bool) -> UnitFeatures:
    """From `units[M, N, features]`, with the inputs for walking and fighting, or an economy."""
    columns = units.permute(2, 0, 1).contiguous()
    own, neutral, enemy = (_is(columns[UNIT.alliance], side) for side in (OWN, NEUTRAL, ENEMY))
    selected = columns[UNIT.selected] * own
    x, y = points = columns[UNIT.x] - _MIDDLE, columns[UNIT.y] - _MIDDLE
    focus = _mean(points, selected)
    offset = x - focus[0], y - focus[1]
    distance = _length(*offset)
    reach = distance.clamp(min=_TINY)
    outward = offset[0] / reach, offset[1] / reach
    scene = _Scene(columns, own, neutral + enemy, selected, points, outward, distance)

    inputs = [own, neutral, enemy, selected, x / _LENGTH, y / _LENGTH, distance / _LENGTH]
    inputs += [columns[UNIT.order_count].clamp(max=1), selected / _total(selected)]
    groups, counted, crowd = [selected], [own / 4 if builds else own], torch.zeros_like(x)
    if fights:
        inputs += _headings(scene) + _neighbours(scene)
        nearness = scene.foreign / (1 + (distance / 4).square().square())
        groups += [own - selected, scene.foreign, nearness]
        health = columns[UNIT.health] / columns[UNIT.health_max].clamp(min=1)
        inputs += _condition(scene, health)
        counted += [own * health, 2 * enemy, 2 * enemy * health]
    if builds:
        kinds = [_is(columns[UNIT.unit_type], kind) for kind in _KINDS]
        crowd = sum((kind * _total(kind).log() for kind in kinds), crowd)
        inputs += [*kinds, *_work(scene)]
        groups += kinds[:_POOLED_KINDS]
        counted += [kinds[0] * columns[UNIT.order_count].clamp(max=1), *kinds[1:_POOLED_KINDS]]

    members = torch.stack(groups, 1)
    sizes = members.sum(-1)
    # Not as logs, in which a critic could hardly tell one more unit.
    counts = torch.stack(counted, 1).sum(-1) / _HANDFUL
    totals = torch.cat([sizes.log1p(), counts, focus[0] / _LENGTH, focus[1] / _LENGTH], -1)
    centre = ((part + _MIDDLE).expand_as(x) for part in focus)
    frames = torch.stack([*centre, *offset, *outward])
    shares = members / sizes.clamp(min=_TINY)[..., None]
    return UnitFeatures(torch.stack(inputs), shares, totals, columns, frames, crowd)


def _headings(scene: _Scene) -> list[Tensor]:
    """Where a unit stands, and where it and the others are headed."""
    (x, y), columns, others = scene.points, scene.columns, scene.own - scene.selected
    goals = columns[UNIT.order_x] - _MIDDLE, columns[UNIT.order_y] - _MIDDLE
    inputs = [*scene.outward, 2 / (2 + scene.distance), *_in_frame(scene, -x, -y)]
    inputs.append((_length(goals[0] - x, goals[1] - y) / _LENGTH).clamp(max=1))
    for points, group in (
        (scene.points, scene.foreign),
        (scene.points, others),
        (goals, others),
        (goals, scene.selected),
    ):
        centre = _mean(points, group)
        offset = centre[0] - x, centre[1] - y
        inputs += [*_in_frame(scene, *offset), 2 / (2 + _length(*offset))]
    return inputs


def _neighbours(scene: _Scene) -> list[Tensor]:
    """How many own and foreign units are near each unit, and on which side of it."""
    (x, y), own, foreign = scene.points, scene.own, scene.foreign
    # 1 - (distance / radius)^2 for each pair, `[M, N, N]`, as one product.
    u, v, ones = x / _NEIGHBOURHOOD, y / _NEIGHBOURHOOD, torch.ones_like(x)
    rest = 0.5 - u * u - v * v
    rows, columns = torch.stack([u, v, rest, ones], 1), torch.stack([2 * u, 2 * v, ones, rest], 1)
    wide = (rows.mT @ columns).clamp_(min=0)
    close = wide.sub(0.75).clamp_(min=0).mul_(4)  # half the radius
    masses = torch.stack([own, own * x, own * y, foreign, foreign * x, foreign * y], 1)
    to_own = wide * own[..., None]
    nearest = to_own.amax(1, keepdim=True)  # for each unit, how near the nearest own one is
    # Enemies take the nearest target, so this tells which units are about to be hit.
    threats = to_own.eq_(nearest).mul_(nearest * foreign[:, None]).sum(-1)
    inputs = [2 * threats, 2 * nearest[:, 0] * foreign]
    for kernel in (wide, close):
        sums = (masses @ kernel).transpose(0, 1).contiguous()
        for mass, sum_x, sum_y in (sums[:3], sums[3:]):
            weight = 3 / (0.3 + mass)
            offset = (sum_x - mass * x) * weight, (sum_y - mass * y) * weight
            inputs += [mass.sqrt() / 2, *_in_frame(scene, *offset)]
    return inputs


def _condition(scene: _Scene, health: Tensor) -> list[Tensor]:
    columns = scene.columns
    weakest = sum(
        side * (health + 1 - side).amin(1, keepdim=True) for side in (scene.own, scene.foreign)
    )
    return [
        health,
        (1 - 10 * (health - weakest)).clamp(0, 1),
        columns[UNIT.cooldown] / _COOLDOWN,
        _is(columns[UNIT.unit_type], BANELING),
        *(_is(columns[UNIT.order_function], order) for order in (_MOVE, _ATTACK)),
    ]


def _work(scene: _Scene) -> list[Tensor]:
    columns = scene.columns
    return [
        columns[UNIT.order_count] / 2,
        columns[UNIT.order_progress],
        columns[UNIT.build_progress],
        _is(columns[UNIT.build_progress], 1),
        *(_is(columns[UNIT.order_function], order) for order in (_GATHER, _RETURN)),
    ]


def _in_frame(scene: _Scene, x: Tensor, y: Tensor) -> Pair:
    """An offset, along and across."""
    cos, sin = scene.outward
    return torch.addcmul(x * cos, y, sin) / _LENGTH, torch.addcmul(y * cos, x, -sin) / _LENGTH


def _is(plane: Tensor, value: int) -> Tensor:
    return plane.clone().eq_(value)


def _total(weights: Tensor) -> Tensor:
    return weights.sum(1, keepdim=True).clamp(min=1)


def _mean(points: Pair, weights: Tensor) -> Pair:
    """Each `[M, 1]`; the screen's centre for an empty group."""
    shares = weights / _total(weights)
    return (points[0] * shares).sum(1, keepdim=True), (points[1] * shares).sum(1, keepdim=True)


def _length(x: Tensor, y: Tensor) -> Tensor:
    return torch.addcmul(x * x, y, y).sqrt()
