"""Answers the game's requests. What the simulator cannot do gets a protocol error."""

import collections
import random
from pathlib import PureWindowsPath
from typing import Any

from google.protobuf.message import DecodeError

from sc2a2c.envs.names import UnknownNameError
from sc2a2c.envs.sc2.calls import CallReader
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, STAND_IN_NAME, STAND_IN_VERSION
from sc2a2c.envs.sc2.protocol import api, common, error
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.server.installation import MAP_SIGNATURE
from sc2a2c.envs.server.observations import PLAYER_ID, ObservationWriter, write_ground
from sc2a2c.envs.server.recording import ACT, RESTART, SIZES, STEP, Recording
from sc2a2c.envs.sim.maps import MAPS, find_map
from sc2a2c.envs.spec import SCREEN_WIDTH

_MOST_LOOPS = 2**19  # in one game, over all its episodes, as in the real one
_PLAYING = (api.in_game, api.in_replay)
_SEEING = (*_PLAYING, api.ended)
_ALWAYS = (api.launched, api.init_game, *_SEEING)
_ALLOWED_WHEN = {
    "ping": _ALWAYS,
    "available_maps": _ALWAYS,
    "replay_info": _ALWAYS,
    "create_game": _ALWAYS,
    "start_replay": _ALWAYS,
    "join_game": (api.init_game,),
    "restart_game": (api.in_game, api.ended),
    "leave_game": (api.in_game, api.ended),
    "action": (api.in_game,),
    "step": _PLAYING,
    "game_info": _SEEING,
    "observation": _SEEING,
    "save_replay": _SEEING,
}


class _RefusalError(Exception):
    pass


class Session:
    def __init__(self) -> None:
        self._status = api.launched
        self._map_name, self._seed = "", 0
        self._done: list[Any] = []  # actions since the last observation
        self._to_replay: collections.deque[list[Any]] = collections.deque()

    def answer(self, data: bytes) -> bytes | None:
        """A serialised `Request` -> its serialised `Response`, or None to quit."""
        response = api.Response()
        try:
            request = api.Request.FromString(data)
            name, response.id = request.WhichOneof("request"), request.id
            if name == "quit":
                return None
            if name not in _ALLOWED_WHEN:
                raise _RefusalError(f"it does not support the request {name}")
            if self._status not in _ALLOWED_WHEN[name]:
                raise _RefusalError(f"{name} cannot come while {api.Status.Name(self._status)}")
            getattr(response, name).SetInParent()
            getattr(self, f"_{name}")(getattr(request, name), getattr(response, name))
        except (_RefusalError, UnknownNameError, DecodeError) as cause:
            response = api.Response(id=response.id, error=[f"The {STAND_IN_NAME}: {cause}"])
        response.status = self._status
        return response.SerializeToString()

    def _ping(self, request: Any, response: Any) -> None:
        response.game_version = f"{STAND_IN_VERSION}.{STAND_IN_BUILD}"
        response.data_version = STAND_IN_NAME
        response.data_build = response.base_build = STAND_IN_BUILD

    def _available_maps(self, request: Any, response: Any) -> None:
        response.local_map_paths.extend(_map_path(game.name) for game in MAPS)

    def _create_game(self, request: Any, response: Any) -> None:
        data = request.local_map.map_data
        if data and not data.startswith(MAP_SIGNATURE):
            raise _RefusalError("it plays only the maps that install-sim wrote")
        if [player.type for player in request.player_setup] != [api.Participant]:
            raise _RefusalError("it plays one agent, with no opponent")
        _refuse_options(request, "realtime", "disable_fog")
        name = data.removeprefix(MAP_SIGNATURE).decode(errors="replace")
        self._map_name = find_map(name or PureWindowsPath(request.local_map.map_path).stem).name
        has_seed = request.HasField("random_seed")
        self._seed = request.random_seed if has_seed else random.getrandbits(32)
        self._status = api.init_game

    def _join_game(self, request: Any, response: Any) -> None:
        self._begin(self._map_name, self._seed, request.options, _sizes(request.options))
        response.player_id, self._status = PLAYER_ID, api.in_game

    def _begin(self, map_name: str, seed: int, options: Any, sizes: tuple[int, int]) -> None:
        self._game, self._options = Game(map_name, seed, *sizes), options
        self._writer = ObservationWriter(self._game, options)
        self._calls = CallReader(*sizes)
        self._recording = Recording(map_name, seed, *sizes)
        self._done.clear()

    def _restart_game(self, request: Any, response: Any) -> None:
        self._game.restart()
        self._recording.events.append([RESTART])
        self._done.clear()
        response.need_hard_reset = self._recording.loops > _MOST_LOOPS // 2
        self._status = api.in_game

    def _leave_game(self, request: Any, response: Any) -> None:
        self._status = api.launched

    def _game_info(self, request: Any, response: Any) -> None:
        game = self._game.map
        response.map_name, response.local_map_path = game.name, _map_path(game.name)
        response.mod_names.append(STAND_IN_NAME)
        response.options.CopyFrom(self._options)
        _describe_player(response.player_info.add())
        write_ground(response.start_raw, game)

    def _action(self, request: Any, response: Any) -> None:
        if any(a.HasField("action_raw") or a.HasField("action_render") for a in request.actions):
            raise _RefusalError("it takes feature-layer actions only, not raw or RGB ones")
        for action in request.actions:
            call = self._calls.read(action)
            is_done = call is not None and (call[0] == 0 or self._game.act(*call))
            response.result.append(error.Success if is_done else error.NotSupported)
            if call and call[0] != 0 and is_done:
                self._recording.events.append([ACT, *call])
                self._done.append(action)

    def _step(self, request: Any, response: Any) -> None:
        game, loops = self._game, max(1, request.count)
        if self._status == api.in_replay:
            self._play_back(loops)
        elif self._recording.loops >= _MOST_LOOPS:
            raise _RefusalError(f"a game lasts {_MOST_LOOPS:,} loops at most: create a new one")
        else:
            before = game.loop
            game.advance(loops)
            self._recording.events.append([STEP, game.loop - before])
            self._recording.loops += game.loop - before
            self._recording.score = int(game.world["score"])
            self._status = api.ended if game.is_over else api.in_game
        response.simulation_loop = game.loop

    def _observation(self, request: Any, response: Any) -> None:
        _refuse_options(request, "disable_fog")
        self._writer.write(response)
        response.actions.extend(self._done)
        self._done.clear()
        if self._status == api.in_replay:
            del response.player_result[:]  # more episodes may follow
        elif self._status == api.ended and not response.player_result:
            response.player_result.add(player_id=PLAYER_ID, result=api.Undecided)

    def _save_replay(self, request: Any, response: Any) -> None:
        response.data = self._recording.to_bytes()

    def _replay_info(self, request: Any, response: Any) -> None:
        recording = _read_recording(request)
        self._ping(None, response)
        response.map_name, response.local_map_path = recording.map, _map_path(recording.map)
        response.game_duration_loops = recording.loops
        _describe_player(response.player_info.add().player_info)

    def _start_replay(self, request: Any, response: Any) -> None:
        recording = _read_recording(request)
        sizes = recording.screen_size, recording.minimap_size
        if request.options.HasField("feature_layer") and _sizes(request.options) != sizes:
            raise _RefusalError(f"this replay plays only at its own resolutions, {sizes}")
        self._begin(recording.map, recording.seed, request.options, sizes)
        self._recording, self._to_replay = recording, collections.deque(recording.events)
        self._status = api.in_replay

    def _play_back(self, loops: int) -> None:
        while self._to_replay and loops > 0:
            kind, *details = self._to_replay.popleft()
            if kind == RESTART:
                self._game.restart()
            elif kind == ACT:
                self._game.act(*details)
            else:
                self._game.advance(now := min(loops, details[0]))
                if now < details[0]:
                    self._to_replay.appendleft([STEP, details[0] - now])
                loops -= now
        if not self._to_replay:
            self._status = api.ended


def _sizes(options: Any) -> tuple[int, int]:
    """Of the screen and the minimap."""
    _refuse_options(options, "raw_crop_to_playable_area")
    if options.HasField("render"):
        raise _RefusalError("it draws no RGB pictures")
    if not options.HasField("feature_layer"):
        return 1, 1
    layers = options.feature_layer
    _refuse_options(layers, "crop_to_playable_area", "allow_cheating_layers")
    sizes = layers.resolution, layers.minimap_resolution
    if layers.width != SCREEN_WIDTH or any(s.x != s.y or s.x not in SIZES for s in sizes):
        raise _RefusalError(
            f"its layers are square, up to {SIZES[-1]} pixels, and {SCREEN_WIDTH:g} units wide"
        )
    return sizes[0].x, sizes[1].x


def _refuse_options(message: Any, *names: str) -> None:
    for name in names:
        if getattr(message, name):
            raise _RefusalError(f"it does not support {name}")


def _read_recording(request: Any) -> Recording:
    try:
        return Recording.from_bytes(request.replay_data)
    except ValueError as cause:
        raise _RefusalError(f"cannot play this replay_data: {cause}") from None


def _describe_player(info: Any) -> None:
    info.player_id, info.type = PLAYER_ID, api.Participant
    info.race_requested = info.race_actual = common.Terran


def _map_path(name: str) -> str:
    return f"mini_games/{name}.SC2Map"
