"""Writes a simulated game into the protocol's observation message."""

import collections
import itertools
from typing import Any

import numpy as np

from sc2a2c.envs.sc2.protocol import actions, api, raw
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.maps.mini_game import MiniGame
from sc2a2c.envs.sim.observation.layers import GAS_BUFF, MINERALS_BUFF
from sc2a2c.envs.sim.observation.raw_units import RawOrder, RawUnit
from sc2a2c.envs.sim.state import GAS, MAP_SIZE, MINERALS
from sc2a2c.envs.sim.units.kinds import BARRACKS, KINDS, MARINE, MINERAL_FIELD, SCV
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN, PLAYER
from sc2a2c.envs.tables import FUNCTION_IDS, MINIMAP_LAYERS, SCREEN_LAYERS

PLAYER_ID = 1
_GROUND_HEIGHT = 8.0
_CONTROL_GROUPS = 10
_MINERAL_FIELD_ID = int(KINDS[MINERAL_FIELD].type_id)
_OWNERS = {OWN: PLAYER_ID, ENEMY: 2, NEUTRAL: 16}
_BUFFS = {MINERALS: MINERALS_BUFF, GAS: GAS_BUFF}
_WIDE_LAYERS = ("unit_type", "unit_hit_points", "unit_energy", "unit_shields", "buffs")
# The game offers and reports a specific ability where pysc2's function names the general one.
_SPECIFIC = {
    "Attack_screen": 23, "Move_screen": 16, "Patrol_screen": 17, "Stop_quick": 4,
    "HoldPosition_quick": 18, "Harvest_Gather_screen": 295, "Harvest_Return_quick": 296,
    "Halt_quick": 348, "Rally_Workers_screen": 203, "Rally_Units_screen": 195,
    "Cancel_Last_quick": 306, "Cancel_quick": 314,
}  # fmt: skip
_ABILITY_OF = {
    FUNCTION_IDS[name]: _SPECIFIC.get(name, actions.FUNCTIONS[name].ability_id)
    for name in cards.MODELLED_FUNCTIONS
    if name.endswith(("_screen", "_quick"))
}
_OFFERS = [
    (int(cards.COMMAND_OF[f]), ability, actions.FUNCTIONS[f].name.endswith("_screen"))
    for f, ability in _ABILITY_OF.items()
]

Unit = collections.namedtuple("Unit", RawUnit.__annotations__)  # type: ignore[misc]
Order = collections.namedtuple("Order", RawOrder.__annotations__)  # type: ignore[misc]


class ObservationWriter:
    def __init__(self, game: Game, options: Any) -> None:
        self._game, self._options = game, options
        self._blank = api.Observation().feature_layer_data
        for planes, view, layers in (
            (self._blank.renders, game.screen, SCREEN_LAYERS),
            (self._blank.minimap_renders, game.minimap, MINIMAP_LAYERS),
        ):
            size = view.spec.resolution
            for name, layer in layers.items():
                bits = 32 if name in _WIDE_LAYERS else 1 if layer.scale == 2 else 8
                _write_plane(getattr(planes, name), np.zeros((size, size), np.int16), bits)

    def write(self, message: Any) -> None:
        """Fill a `ResponseObservation`."""
        game, options, observation = self._game, self._options, message.observation
        seen = game.look(game.screen)
        unit_rows, order_rows = game.units_and_orders()
        units: list[Any] = list(map(Unit._make, unit_rows))
        observation.game_loop = game.loop
        for name, value in zip(PLAYER._fields, seen.player[0].tolist(), strict=True):
            setattr(observation.player_common, name, value)
        offered = int(game.world["offered"])
        for command, ability, needs_point in _OFFERS:
            if offered & command:
                observation.abilities.add(ability_id=ability, requires_point=needs_point)
        if options.score:
            _write_score(observation.score, game.world)
        if options.raw:
            camera = observation.raw_data.player.camera
            camera.x, camera.y = game.world["camera_x"], game.world["camera_y"]
            _write_units(observation.raw_data.units, units, list(map(Order._make, order_rows)))
        if options.HasField("feature_layer"):
            self._write_layers(observation.feature_layer_data, seen.screen[0])
            _write_panels(observation.ui_data, units, game.world)
        if game.is_over:
            result = api.Defeat if game.world["defeated"] else api.Victory
            message.player_result.add(player_id=PLAYER_ID, result=result)

    def _write_layers(self, message: Any, screen: np.ndarray) -> None:
        game = self._game
        message.CopyFrom(self._blank)
        for planes, layers, drawn in (
            (message.renders, game.screen.spec.screen_layers, screen),
            (message.minimap_renders, game.minimap.spec.minimap_layers, self._minimap()),
        ):
            for layer, values in zip(layers, drawn, strict=True):
                plane = getattr(planes, layer.name)
                plane.data = _pack(values, plane.bits_per_pixel)

    def _minimap(self) -> np.ndarray:
        return self._game.look(self._game.minimap).minimap[0]


def write_ground(start: Any, game: MiniGame) -> None:
    """Fill a `StartRaw`."""
    start.map_size.x = start.map_size.y = MAP_SIZE
    left, right, bottom, top = map(round, game.playable)
    area = start.playable_area
    area.p0.x, area.p0.y, area.p1.x, area.p1.y = left, bottom, right, top
    ground = np.zeros((MAP_SIZE, MAP_SIZE), np.uint8)
    ground[bottom:top, left:right] = 1
    for grid in (start.pathing_grid, start.placement_grid):
        _write_plane(grid, ground, 1)


def _write_plane(plane: Any, values: np.ndarray, bits: int) -> None:
    plane.size.y, plane.size.x = values.shape
    plane.bits_per_pixel, plane.data = bits, _pack(values, bits)


def _pack(values: np.ndarray, bits: int) -> bytes:
    packed = values.astype("<i4" if bits == 32 else np.uint8)
    return (np.packbits(packed) if bits == 1 else packed).tobytes()


def _write_score(score: Any, world: Any) -> None:
    score.score_type, score.score = score.Curriculum, world["score"]
    score.score_details.collected_vespene = world["gas"]  # nothing on these maps costs any
    score.score_details.collected_minerals = world["collected"] - world["gas"]


def _write_units(messages: Any, units: list[Any], orders: list[Any]) -> None:
    remaining = iter(orders)
    for unit in units:
        message = messages.add(
            display_type=raw.Visible,
            alliance=unit.side,
            owner=_OWNERS[unit.side],
            tag=unit.serial,
            unit_type=unit.type_id,
            facing=unit.facing,
            radius=unit.radius,
            build_progress=unit.build_progress,
            cloak=raw.NotCloaked,
            is_selected=unit.selected,
            is_on_screen=unit.on_screen,
            is_active=unit.order_count > 0,
            health=unit.health,
            health_max=unit.health_max,
            weapon_cooldown=unit.cooldown,
        )
        position = message.pos
        position.x, position.y, position.z = unit.x, unit.y, _GROUND_HEIGHT
        if unit.carrying:
            message.buff_ids.append(_BUFFS[unit.carrying])
        if unit.type_id == _MINERAL_FIELD_ID:
            message.mineral_contents = unit.contents
        elif unit.contents:
            message.vespene_contents = unit.contents
        for order in itertools.islice(remaining, unit.order_count):
            written = message.orders.add(
                ability_id=_ABILITY_OF[order.function], progress=order.progress
            )
            if order.target_serial:
                written.target_unit_tag = order.target_serial
            elif (order.x, order.y) != (unit.x, unit.y):
                point = written.target_world_space_pos
                point.x, point.y, point.z = order.x, order.y, _GROUND_HEIGHT


def _write_panels(panels: Any, units: list[Any], world: Any) -> None:
    grouped = [unit for unit in units if unit.groups]
    for index in range(_CONTROL_GROUPS if grouped else 0):
        if members := [unit.type_id for unit in grouped if unit.groups >> index & 1]:
            panels.groups.add(
                control_group_index=index, leader_unit_type=members[0], count=len(members)
            )
    selected = [unit for unit in units if unit.selected]
    if world["offered"] & cards.SELECT_UNIT:
        panels.multi.SetInParent()  # the selected workers may all be inside a refinery
        for unit in selected:
            _write_portrait(panels.multi.units.add(), unit)
    elif world["offered"] & cards.BUILD_QUEUE:
        (building,) = selected
        _write_portrait(panels.production.unit, building)
        product = KINDS[MARINE if building.type_id == KINDS[BARRACKS].type_id else SCV]
        for _ in range(building.order_count):
            panels.production.build_queue.add(unit_type=product.type_id, player_relative=OWN)
    elif selected:
        _write_portrait(panels.single.unit, selected[0])


def _write_portrait(portrait: Any, unit: Any) -> None:
    portrait.unit_type, portrait.player_relative = unit.type_id, unit.side
    portrait.health, portrait.max_health = max(1, int(unit.health)), int(unit.health_max)
    if unit.build_progress < 1:
        portrait.build_progress = unit.build_progress
