"""Reads the unit list and the minimap, and scores the spots that a function may click."""

from functools import partial

import torch
from torch import Tensor, nn

from envs.interface import Observation
from envs.spec import ARGUMENT, PLAYER, SPATIAL_ARGUMENTS, UNIT, EnvSpec
from networks.attention import NeighbourAttention
from networks.base import Output, Spots, State
from networks.encoders import log_scale
from networks.heads import in_float32, keeping_scale
from networks.spots.compass import Compass, CompassScorer
from networks.spots.screen import ScreenScorer, ScreenSpots, Target, targets_in
from networks.spots.survey import Survey, survey
from networks.unit_list import UnitListNetwork

_PLAYER_SCALE = 4.0
_SITUATION = len(PLAYER) + 5
_PLENTY_OF_MINERALS, _PLENTY_OF_SUPPLY, _FIRST_WORKERS = 200, 8, 12
_PLAIN_FIRST = ("select_point_act", "select_add")  # so that adding to a selection starts rare
_LEANING = 2.5  # toward their first value, in logits
# A queued order changes nothing for a while, so an agent that may queue earns its entropy bonus
# that way, and stops trying things.
_NEVER_QUEUED = -30.0


class SpotsNetwork(UnitListNetwork):
    def __init__(
        self,
        spec: EnvSpec,
        width: int,
        attention_layers: int = 0,
        *,
        recurrent: bool = False,
        action_values: bool = False,
    ) -> None:
        super().__init__(spec)
        wide, targets = 2 * width, targets_in(spec)
        builds = bool(targets & {Target.RESOURCE, Target.GEYSER, Target.SITE})
        self._survey = partial(survey, fights=Target.ANYWHERE in targets, builds=builds)
        sample = self._survey(torch.zeros(1, 1, len(UNIT)))
        self.screen = ScreenSpots(spec)
        self.units = _two_layers(len(sample.inputs), width)
        self.attention = nn.ModuleList(NeighbourAttention(width) for _ in range(attention_layers))
        summarised = sample.groups.shape[1] * width + sample.totals.shape[1] + _SITUATION
        self.compass = None
        if spec.minimap_layers or ARGUMENT.minimap in spec.used_arguments:
            self.compass = Compass(spec)
            self.directions = _two_layers(self.compass.input_count, width)
            summarised += width
        self.summary = _before_relu(summarised, wide)
        scorers = partial(self._scorers, width, wide)
        self._add_heads(_before_relu, wide, scorers, scorers if action_values else None, recurrent)
        if "queued" in self.flat:
            del self.flat["queued"]
        for name, head in self.flat.items():
            if name in _PLAIN_FIRST:
                nn.init.constant_(head.get_parameter("bias")[:1], _LEANING)

    def initial_state(self, count: int) -> State:
        sightings = self.compass.initial_state(count) if self.compass else ()
        return sightings + super().initial_state(count)

    def compilable_parts(self) -> list[nn.Module]:
        return [self.units, *self.spatial.values()]

    def forward(
        self, observation: Observation[Tensor], starts: Tensor, state: State
    ) -> tuple[Output, State]:
        flat = Observation(*(part.flatten(0, 1) for part in observation))
        sighted = len(self.compass.initial_state(0)) if self.compass else 0  # its parts
        sightings, state, bearings = state[:sighted], state[sighted:], None
        with in_float32(flat.units):
            seen = self._survey(flat.units)
            if self.compass:
                bearings, sightings = self.compass(flat, starts, sightings)
        units = self._encode_units(seen, flat)
        parts = [(seen.groups @ units).flatten(1), seen.totals, _situation(flat)]
        if bearings:
            directions = self.directions(bearings.inputs.flatten(0, 1))
            directions = directions.unflatten(0, bearings.pixels.shape)
            parts.append(directions.mean(1))
        summary = self.summary(torch.cat(parts, -1))
        summary = (summary + self.last_function(flat.last_action[:, 0] + 1)).relu()

        def places(argument: int, rows: Tensor) -> tuple[Tensor, ...]:
            return ((directions if argument == ARGUMENT.minimap else units).index_select(0, rows),)

        output, state = self._read_heads(summary, places, starts, state)
        scores = output.argument_logits

        def spots(argument: int, rows: Tensor, functions: Tensor) -> Spots:
            logits = scores(argument, rows, functions).float()
            if bearings and argument == ARGUMENT.minimap:
                return Spots(logits + bearings.priors[rows], bearings.pixels[rows])
            with in_float32(logits):
                pixels, priors = self.screen(seen, rows, functions)
            return Spots(logits + priors, pixels)

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            if argument in SPATIAL_ARGUMENTS:
                return spots(argument, rows, functions).over_pixels(self.spec.resolution**2)
            if argument == ARGUMENT.queued:
                return (_NEVER_QUEUED * torch.arange(2, device=rows.device)).expand(len(rows), -1)
            return scores(argument, rows, functions)

        return output._replace(argument_logits=argument_logits, spots=spots), sightings + state

    def _encode_units(self, seen: Survey, flat: Observation[Tensor]) -> Tensor:
        """`[M, N, width]`. The padding is not zero, but no group and no spot counts it."""
        features = self.units(seen.inputs.flatten(1).T).unflatten(0, flat.units.shape[:2])
        for layer in self.attention:
            present = seen.columns[UNIT.alliance] > 0
            features = layer(features, flat.units.narrow(-1, UNIT.x, 2), present)
        return features

    def _scorers(self, width: int, wide: int) -> nn.ModuleDict:
        spatial = [k for k in self.spec.used_arguments if k in SPATIAL_ARGUMENTS]
        return nn.ModuleDict(
            {
                self.spec.argument_names[k]: CompassScorer(width, wide)
                if k == ARGUMENT.minimap
                else ScreenScorer(self.screen, width, wide)
                for k in spatial
            }
        )


def _before_relu(inputs: int, outputs: int) -> nn.Linear:
    return keeping_scale(nn.Linear(inputs, outputs))


def _two_layers(inputs: int, width: int) -> nn.Module:
    first, second = _before_relu(inputs, width), _before_relu(width, width)
    return nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True))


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
