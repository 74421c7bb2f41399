"""Writes the simulator's units as the protocol's raw units and selection panels."""

import itertools
from collections.abc import Mapping
from typing import Any

from sc2a2c.envs.sc2.protocol import raw
from sc2a2c.envs.server.abilities import ABILITY_OF, KIND_MADE_BY
from sc2a2c.envs.server.interface import Interface
from sc2a2c.envs.sim.interface import cards
from sc2a2c.envs.sim.observation.layers import GAS_BUFF, MINERALS_BUFF
from sc2a2c.envs.sim.state import GAS, MINERALS
from sc2a2c.envs.sim.units.kinds import KINDS, MINERAL_FIELD
from sc2a2c.envs.spec import ENEMY, NEUTRAL, OWN

PLAYER_ID, ENEMY_ID = 1, 2
OWNERS = {OWN: PLAYER_ID, ENEMY: ENEMY_ID, NEUTRAL: 16}
# A tag is a unit's serial number plus this, as pysc2 takes a small tag for a place in its list.
FIRST_TAG = 2**32
GROUND_HEIGHT = 8.0
_FLYING_HEIGHT = GROUND_HEIGHT + 3.75
_CONTROL_GROUPS = 10
_BUFFS = {MINERALS: MINERALS_BUFF, GAS: GAS_BUFF}


def write_units(
    messages: Any,
    units: list[Any],
    orders: list[Any],
    interface: Interface,
    ally_types: Mapping[int, int],
) -> None:
    """`ally_types` has, by kind, the type ids that the player's passive units go by."""
    remaining, left, bottom = iter(orders), interface.left, interface.bottom
    for unit in units:
        is_ally = unit.passive and unit.side == OWN
        message = messages.add(
            display_type=raw.Visible,
            alliance=unit.side,
            owner=OWNERS[unit.side],
            tag=FIRST_TAG + unit.serial,
            unit_type=ally_types.get(unit.kind, unit.type_id) if is_ally else unit.type_id,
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
        position, height = message.pos, _FLYING_HEIGHT if unit.flying else GROUND_HEIGHT
        position.x, position.y, position.z = unit.x - left, unit.y - bottom, height
        _write_rarities(message, unit, interface)
        for order in itertools.islice(remaining, unit.order_count):
            written = message.orders.add(
                ability_id=ABILITY_OF[order.function], progress=order.progress
            )
            if order.target_serial:
                written.target_unit_tag = FIRST_TAG + order.target_serial
            elif (order.x, order.y) != (unit.x, unit.y):
                point = written.target_world_space_pos
                point.x, point.y, point.z = order.x - left, order.y - bottom, GROUND_HEIGHT


def _write_rarities(message: Any, unit: Any, interface: Interface) -> None:
    """The fields that most units leave at 0."""
    if unit.flying:
        message.is_flying = True
    if unit.shield_max:
        message.shield, message.shield_max = unit.shield, unit.shield_max
    if unit.energy_max:
        message.energy, message.energy_max = unit.energy, unit.energy_max
    if unit.engaged_serial:
        message.engaged_target_tag = FIRST_TAG + unit.engaged_serial
    if unit.carrying:
        message.buff_ids.append(_BUFFS[unit.carrying])
    if unit.kind == MINERAL_FIELD:
        message.mineral_contents = unit.contents
    elif unit.contents:
        message.vespene_contents = unit.contents
    if unit.ideal_harvesters or unit.assigned_harvesters:
        message.assigned_harvesters = unit.assigned_harvesters
        message.ideal_harvesters = unit.ideal_harvesters
    if unit.has_rally and unit.side == OWN:
        point = interface.to_raw(unit.rally_x, unit.rally_y) | {"z": GROUND_HEIGHT}
        tag = FIRST_TAG + unit.rally_serial if unit.rally_serial else None
        message.rally_targets.add(point=point, tag=tag)


def write_placeholders(messages: Any, orders: list[Any], interface: Interface, camera: Any) -> None:
    """The buildings that have been ordered and not begun. `camera` is in raw coordinates."""
    display = interface.display
    half_width = display.camera_width / 2
    half_height = half_width * display.screen_rows / display.screen_columns
    for order in orders:
        kind = KIND_MADE_BY.get(order.function)
        if kind is None or not KINDS[kind].building or order.target_serial:
            continue
        point, radius = interface.to_raw(order.x, order.y), KINDS[kind].radius
        messages.add(
            display_type=raw.Placeholder,
            alliance=OWN,
            owner=PLAYER_ID,
            unit_type=KINDS[kind].type_id,
            pos=point | {"z": GROUND_HEIGHT},
            radius=radius,
            is_on_screen=bool(
                abs(point["x"] - camera.x) < half_width + radius
                and abs(point["y"] - camera.y) < half_height + radius
            ),
        )


def write_panels(panels: Any, units: list[Any], orders: list[Any], offered: int) -> None:
    """Fill an `ObservationUI`."""
    grouped = [unit for unit in units if unit.groups]
    for index in range(_CONTROL_GROUPS if grouped else 0):
        if members := [unit.type_id for unit in grouped if unit.groups >> index & 1]:
            panels.groups.add(
                control_group_index=index, leader_unit_type=members[0], count=len(members)
            )
    selected = [unit for unit in units if unit.selected]
    if offered & cards.SELECT_UNIT:
        panels.multi.SetInParent()  # the selected workers may all be inside a refinery
        for unit in selected:
            _write_portrait(panels.multi.units.add(), unit)
    elif offered & cards.BUILD_QUEUE:
        (building,) = selected
        first = sum(unit.order_count for unit in units[: units.index(building)])
        _write_production(panels.production, building, orders[first : first + building.order_count])
    elif selected:
        _write_portrait(panels.single.unit, selected[0])
        if selected[0].carrying:
            panels.single.buffs.append(_BUFFS[selected[0].carrying])


def _write_production(panel: Any, building: Any, orders: list[Any]) -> None:
    _write_portrait(panel.unit, building)
    for order in orders:
        product = KINDS[KIND_MADE_BY[order.function]]
        panel.production_queue.add(
            ability_id=ABILITY_OF[order.function], build_progress=order.progress
        )
        panel.build_queue.add(
            unit_type=product.type_id, player_relative=OWN, build_progress=order.progress
        )


def _write_portrait(portrait: Any, unit: Any) -> None:
    portrait.unit_type, portrait.player_relative = unit.type_id, unit.side
    portrait.health, portrait.max_health = max(1, int(unit.health)), int(unit.health_max)
    portrait.shields, portrait.max_shields = int(unit.shield), int(unit.shield_max)
    portrait.energy, portrait.max_energy = int(unit.energy), int(unit.energy_max)
    if unit.build_progress < 1:
        portrait.build_progress = unit.build_progress
