"""Restates an action as an observation lists it: once for each interface that the viewer has.

pysc2 needs the feature-layer form for `last_actions`. The viewer of a replay may also have other
resolutions than its player had.
"""

from typing import Any

from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.server.abilities import ABILITY_OF, FUNCTION_OF, GENERAL_OF
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.server.interface import Interface
from sc2a2c.envs.sim.observation.display import Display
from sc2a2c.envs.sim.state import NOBODY

_SPECIFIC_OF = {GENERAL_OF[ability]: ability for ability in ABILITY_OF.values()}


class Echo:
    def __init__(self, game: Game, player: Interface, viewer: Interface) -> None:
        self._game, self._player, self._viewer = game, player, viewer

    def of_call(self, message: Any, as_sent: Any, arguments: list[int], display: Display) -> Any:
        """Of a spatial or interface action, or None if the viewer has no form of it.

        The `message` has it in the feature-layer form, even if it was sent for the RGB picture.
        """
        game, viewer = self._game, self._viewer
        echo, spatial = api.Action(), message.action_feature_layer
        if viewer.has_layers or (viewer.picture and message.HasField("action_ui")):
            echo.CopyFrom(message)
            if viewer.display != display:
                self._rescale(echo.action_feature_layer, display)
        if viewer.picture == display and as_sent.HasField("action_render"):
            echo.action_render.CopyFrom(as_sent.action_render)
        if viewer.options.raw and spatial.WhichOneof("action") in ("unit_command", "camera_move"):
            target, x, y = game.aim(arguments, display)
            if spatial.HasField("camera_move"):
                point = echo.action_raw.camera_move.center_world_space
                point.x, point.y = viewer.to_raw(x, y).values()
            else:
                self._write_raw(echo.action_raw.unit_command, spatial.unit_command, target, x, y)
        if not echo.ByteSize():
            return None
        echo.game_loop = game.loop
        return echo

    def _write_raw(self, command: Any, spatial: Any, target: int, x: float, y: float) -> None:
        command.ability_id = _SPECIFIC_OF.get(spatial.ability_id, spatial.ability_id)
        command.queue_command = spatial.queue_command
        command.unit_tags.extend(self._game.selected_tags())
        if target != NOBODY:
            command.target_unit_tag = int(self._game.world["units"]["tag"][target])
        elif spatial.WhichOneof("target"):
            point = command.target_world_space_pos
            point.x, point.y = self._viewer.to_raw(x, y).values()

    def _rescale(self, spatial: Any, display: Display) -> None:
        command = spatial.unit_command
        corners = [
            c
            for box in spatial.unit_selection_rect.selection_screen_coord
            for c in (box.p0, box.p1)
        ]
        on_screen = [
            command.target_screen_coord,
            spatial.unit_selection_point.selection_screen_coord,
        ]
        on_minimap = [command.target_minimap_coord, spatial.camera_move.center_minimap]
        for pixel in filter(lambda pixel: pixel.ByteSize(), [*corners, *on_screen, *on_minimap]):
            is_minimap = any(pixel is other for other in on_minimap)
            _, x, y = self._game.under_pixel(display, is_minimap, pixel.x, pixel.y)
            pixel.x, pixel.y = self._game.to_pixel(self._viewer.display, is_minimap, x, y)

    def of_raw(self, message: Any, slots: dict[int, int]) -> Any:
        """Of a raw action that has succeeded. `slots` are by tag."""
        player, viewer = self._player, self._viewer
        echo = api.Action(action_raw=message.action_raw, game_loop=self._game.loop)
        if not viewer.has_layers and (viewer.left, viewer.bottom) == (player.left, player.bottom):
            return echo
        action = echo.action_raw
        is_camera, command = action.HasField("camera_move"), action.unit_command
        point = (
            action.camera_move.center_world_space if is_camera else command.target_world_space_pos
        )
        x, y = player.to_world(point)
        if command.HasField("target_unit_tag"):
            target = self._game.world["units"][slots[command.target_unit_tag]]
            x, y = float(target["x"]), float(target["y"])
        elif point.ByteSize():
            point.x, point.y = viewer.to_raw(x, y).values()
        if viewer.has_layers:
            self._write_spatial(echo.action_feature_layer, action, x, y)
        return echo

    def _write_spatial(self, spatial: Any, action: Any, x: float, y: float) -> None:
        is_camera = action.HasField("camera_move")
        pixel = spatial.camera_move.center_minimap
        if not is_camera:
            command, raw = spatial.unit_command, action.unit_command
            command.ability_id = ABILITY_OF[FUNCTION_OF[raw.ability_id]]
            command.queue_command, pixel = raw.queue_command, command.target_screen_coord
            if not raw.WhichOneof("target"):
                return
        pixel.x, pixel.y = self._game.to_pixel(self._viewer.display, is_camera, x, y)
