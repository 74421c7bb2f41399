"""Reads the unit list and the minimap, and scores the candidates that a function may click."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import ARGUMENT, PLAYER, SPATIAL_ARGUMENTS, UNIT, EnvSpec
from sc2a2c.networks.base import Candidates, Output, State
from sc2a2c.networks.encoders import IdEmbedding, log_scale
from sc2a2c.networks.entity.attention import NeighbourAttention
from sc2a2c.networks.entity.base import EntityNetwork
from sc2a2c.networks.entity.candidates.minimap_directions import DirectionScorer, MinimapDirections
from sc2a2c.networks.entity.candidates.screen import (
    ScreenCandidates,
    ScreenScorer,
    Target,
    targets_in,
)
from sc2a2c.networks.entity.candidates.unit_features import UnitFeatures, unit_features
from sc2a2c.networks.entity.vitals import VITALS, has_vitals, vitals
from sc2a2c.networks.heads import in_float32, keeping_scale

ClickHead = Callable[[ScreenCandidates, int, int], nn.Module]

_TYPE_WIDTH = 8
_PLAYER_SCALE = 4.0
_SITUATION = len(PLAYER) + 5
_PLENTY_OF_MINERALS, _PLENTY_OF_SUPPLY, _FIRST_WORKERS = 200, 8, 12
_PLAIN_FIRST = ("select_point_act", "select_add")  # so that adding to a selection starts rare
_LEANING = 2.5  # toward their first value, in logits
# A queued order changes nothing for a while, so an agent that may queue earns its entropy bonus
# that way, and stops trying things.
_NEVER_QUEUED = -30.0


def _before_relu(inputs: int, outputs: int) -> nn.Linear:
    return keeping_scale(nn.Linear(inputs, outputs))


def _two_layers(inputs: int, width: int) -> nn.Module:
    first, second = _before_relu(inputs, width), _before_relu(width, width)
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True))


class CandidateNetwork(EntityNetwork):
    """Clicks on one of a list of candidates: points round each unit, and a grid of sites."""

    def __init__(
        self,
        spec: EnvSpec,
        width: int = 32,
        attention_layers: int = 0,
        *,
        recurrent: bool = False,
        action_values: bool = False,
        unit_encoder: Callable[[int, int], nn.Module] = _two_layers,
        click_head: ClickHead = ScreenScorer,
    ) -> None:
        """`unit_encoder(inputs, width)` maps each unit's `[units, inputs]` to `[units, width]`.

        `click_head` is built and called as its default is.
        """
        super().__init__(spec)
        wide, targets = 2 * width, targets_in(spec)
        builds = bool(targets & {Target.RESOURCE, Target.GEYSER, Target.SITE})
        self._unit_features = partial(
            unit_features, fights=Target.ANYWHERE in targets, builds=builds
        )
        sample = self._unit_features(torch.zeros(1, 1, len(UNIT)))
        self.screen = ScreenCandidates(spec)
        self.unit_type = IdEmbedding(spec.unit_types, _TYPE_WIDTH) if has_vitals(spec) else None
        inputs = len(sample.inputs) + (_TYPE_WIDTH + VITALS if self.unit_type else 0)
        self.units = unit_encoder(inputs, width)
        self.attention = nn.ModuleList(NeighbourAttention(width) for _ in range(attention_layers))
        summarised = sample.groups.shape[1] * width + sample.totals.shape[1] + _SITUATION
        self.minimap_directions = None
        if spec.minimap_layers or ARGUMENT.minimap in spec.used_arguments:
            self.minimap_directions = MinimapDirections(spec)
            self.directions = _two_layers(self.minimap_directions.input_count, width)
            summarised += width
        self.summary = _before_relu(summarised, wide)
        scorers = partial(self._scorers, click_head, width, wide)
        self._add_heads(_before_relu, wide, scorers, scorers if action_values else None, recurrent)
        if "queued" in self.flat:
            del self.flat["queued"]
        for name, head in self.flat.items():
            if name in _PLAIN_FIRST:
                nn.init.constant_(head.get_parameter("bias")[:1], _LEANING)

    def initial_state(self, count: int) -> State:
        fog_memory = self.minimap_directions.initial_state(count) if self.minimap_directions else ()
        return fog_memory + super().initial_state(count)

    def compilable_parts(self) -> list[nn.Module]:
        return [self.units, *self.spatial.values()]

    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        flat = self._flatten(observation)
        memory_parts = (
            len(self.minimap_directions.initial_state(0)) if self.minimap_directions else 0
        )
        fog_memory, state, ring = state[:memory_parts], state[memory_parts:], None
        with in_float32(flat.units):
            seen = self._unit_features(flat.units)
            if self.minimap_directions:
                ring, fog_memory = self.minimap_directions(flat, starts, fog_memory)
        units = self._encode_units(seen, flat)
        parts = [(seen.groups @ units).flatten(1), seen.totals, _situation(flat)]
        if ring:
            directions = self.directions(ring.inputs.flatten(0, 1))
            directions = directions.unflatten(0, ring.pixels.shape)
            parts.append(directions.mean(1))
        summary = self.summary(torch.cat(parts, -1))
        summary = (summary + self.last_function(flat.last_action[:, 0] + 1)).relu()

        def places(argument: int, rows: Tensor) -> tuple[Tensor, ...]:
            return ((directions if argument == ARGUMENT.minimap else units).index_select(0, rows),)

        output, state = self._read_heads(summary, places, starts, state)
        scores = output.argument_logits

        def candidates(argument: int, rows: Tensor, functions: Tensor) -> Candidates:
            logits = scores(argument, rows, functions).float()
            if ring and argument == ARGUMENT.minimap:
                return Candidates(logits + ring.priors[rows], ring.pixels[rows])
            with in_float32(logits):
                pixels, priors = self.screen(seen, rows, functions)
            return Candidates(logits + priors, pixels)

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            if argument in SPATIAL_ARGUMENTS:
                return candidates(argument, rows, functions).over_pixels(self.spec.resolution**2)
            if argument == ARGUMENT.queued:
                return (_NEVER_QUEUED * torch.arange(2, device=rows.device)).expand(len(rows), -1)
            return scores(argument, rows, functions)

        return output._replace(
            argument_logits=argument_logits, candidates=candidates
        ), fog_memory + state

    def _encode_units(self, seen: UnitFeatures, flat: Observation[Tensor]) -> Tensor:
        """`[M, N, width]`. The padding is not zero, but no group or candidate counts it."""
        inputs = seen.inputs.flatten(1).T
        if self.unit_type:
            rows = flat.units.flatten(0, 1)
            inputs = torch.cat([inputs, self.unit_type(rows[:, UNIT.unit_type]), vitals(rows)], -1)
        features = self.units(inputs).unflatten(0, flat.units.shape[:2])
        for layer in self.attention:
            present = seen.columns[UNIT.alliance] > 0
            features = layer(features, flat.units.narrow(-1, UNIT.x, 2), present)
        return features

    def _scorers(self, click_head: ClickHead, width: int, wide: int) -> nn.ModuleDict:
        spatial = [k for k in self.spec.used_arguments if k in SPATIAL_ARGUMENTS]
        return nn.ModuleDict(
            {
                self.spec.argument_names[k]: DirectionScorer(width, wide)
                if k == ARGUMENT.minimap
                else click_head(self.screen, width, wide)
                for k in spatial
            }
        )


def _situation(flat: Observation[Tensor]) -> Tensor:
    """`[M, _SITUATION]`."""
    player = flat.player
    linear = [
        player[:, PLAYER.minerals] / _PLENTY_OF_MINERALS,
        (player[:, PLAYER.food_cap] - player[:, PLAYER.food_used]) / _PLENTY_OF_SUPPLY,
        player[:, PLAYER.idle_worker_count] / 2,
        2 * flat.clock,
    ]
    hired = (player[:, PLAYER.food_workers, None] - _FIRST_WORKERS).clamp(min=0) / 4
    scaled = log_scale(player) / _PLAYER_SCALE
    return torch.cat([scaled, torch.stack(linear, -1).clamp(0, 2), hired], -1)
