"""Answers the game's requests. What the simulator cannot do gets a protocol error."""

import dataclasses
import random
import sys
import time
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.errors import GameError
from sc2a2c.envs.names import UnknownNameError
from sc2a2c.envs.sc2.install import STAND_IN_BUILD, STAND_IN_NAME, STAND_IN_VERSION
from sc2a2c.envs.sc2.protocol import api, common
from sc2a2c.envs.sc2.replay_file import read_replay_file
from sc2a2c.envs.server.hosting import LiveMatch, Match
from sc2a2c.envs.server.interface import Interface
from sc2a2c.envs.server.map_file import is_installed, map_paths, path_of, read_map
from sc2a2c.envs.server.observations import ObservationWriter, write_ground
from sc2a2c.envs.server.playback import RULES_CHANGED, Playback, has_older_rules, verify
from sc2a2c.envs.server.queries import answer_queries
from sc2a2c.envs.server.raw_units import ENEMY_ID, PLAYER_ID
from sc2a2c.envs.server.recording import Recording, Setup
from sc2a2c.envs.server.static_data import write_data

LOOPS_PER_SECOND = 22.4  # in real time, which is the game's Faster speed
_HARD_RESET_LOOPS = 2**18  # in one match, after which the game asks for a new one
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
    "debug": (api.in_game,),
    "quick_save": (api.in_game,),
    "quick_load": (api.in_game, api.ended),
    "obs_action": (api.in_replay,),
    "step": _PLAYING,
    "game_info": _SEEING,
    "data": _SEEING,
    "query": _SEEING,
    "observation": _SEEING,
    "save_replay": _SEEING,
}
_OPPOSITE = {api.Victory: api.Defeat, api.Defeat: api.Victory}


class Session:
    def __init__(self, balance: str = DEFAULT_BALANCE, folder: Path = Path()) -> None:
        """`folder` is the install's."""
        self._maps = folder / "Maps"
        self._status, self._balance = api.launched, balance
        self._playback: Playback | None = None
        self._is_real_time = False

    def answer(self, data: bytes) -> bytes | None:
        """A serialised `Request` -> its serialised `Response`, or None to quit."""
        response = api.Response()
        try:
            request = api.Request.FromString(data)
            name, response.id = request.WhichOneof("request"), request.id
            if name == "quit":
                return None
            if name not in _ALLOWED_WHEN:
                raise GameError(f"it does not support the request {name}")
            if self._status not in _ALLOWED_WHEN[name]:
                raise GameError(f"{name} cannot come while {api.Status.Name(self._status)}")
            body = getattr(response, name)
            body.SetInParent()
            getattr(self, f"_{name}")(getattr(request, name), body)
        except (GameError, UnknownNameError, DecodeError) as cause:
            response = api.Response(id=response.id, error=[f"The {STAND_IN_NAME}: {cause}"])
        response.status = self._status
        return response.SerializeToString()

    def _ping(self, request: Any, response: Any) -> None:
        response.game_version = f"{STAND_IN_VERSION}.{STAND_IN_BUILD}"
        response.data_version = STAND_IN_NAME
        response.data_build = response.base_build = STAND_IN_BUILD

    def _available_maps(self, request: Any, response: Any) -> None:
        response.local_map_paths.extend(map_paths())

    def _create_game(self, request: Any, response: Any) -> None:
        if not request.WhichOneof("Map"):
            response.error, response.error_details = response.MissingMap, "No map was named."
            return
        bots = [player for player in request.player_setup if player.type == api.Computer]
        others = [player.type for player in request.player_setup if player.type != api.Computer]
        seed = request.random_seed if request.HasField("random_seed") else random.getrandbits(32)
        setup = read_map(request.local_map, seed, self._maps)
        if others != [api.Participant] or len(bots) > 1:
            raise GameError("it plays one agent, with one bot at most and no observer")
        self._setup = dataclasses.replace(
            setup,
            balance=self._balance,
            disable_fog=request.disable_fog,
            bot_race=(bots[0].race or common.Random) if bots else 0,
            bot_difficulty=bots[0].difficulty if bots else 0,
        )
        self._is_real_time, self._status = request.realtime, api.init_game

    def _join_game(self, request: Any, response: Any) -> None:
        options = request.options
        self._live = LiveMatch(
            dataclasses.replace(self._setup, options=options.SerializeToString())
        )
        self._watch(self._live, self._live.interface, False)
        self._playback, self._race, self._name = None, request.race, request.player_name
        response.player_id, self._status = PLAYER_ID, api.in_game

    def _watch(self, match: Match, interface: Interface, disable_fog: bool) -> None:
        self._match, self._interface, self._disable_fog = match, interface, disable_fog
        self._writer = ObservationWriter(match.game, interface.options, match.ally_types)
        match.player.report_to(interface)
        self._start_the_clock()

    def _restart_game(self, request: Any, response: Any) -> None:
        if self._playback:
            raise GameError("a replay cannot be restarted: start it again")
        self._live.restart()
        self._start_the_clock()
        response.need_hard_reset = self._live.total_loops > _HARD_RESET_LOOPS
        self._status = api.in_game

    def _leave_game(self, request: Any, response: Any) -> None:
        self._status = api.launched

    def _game_info(self, request: Any, response: Any) -> None:
        setup = self._match.setup
        response.map_name, response.local_map_path = setup.map, path_of(setup)
        response.mod_names.append(STAND_IN_NAME)
        response.options.CopyFrom(self._interface.options)
        response.player_info.extend(_players(setup, self._race, self._name))
        write_ground(response.start_raw, self._match.game.map, self._interface)

    def _data(self, request: Any, response: Any) -> None:
        write_data(request, response, self._match.game, self._match.ally_types)

    def _query(self, request: Any, response: Any) -> None:
        answer_queries(request, response, self._match.game, self._interface)

    def _action(self, request: Any, response: Any) -> None:
        self._keep_up_with_the_clock()
        response.result.extend(self._live.act(request))

    def _debug(self, request: Any, response: Any) -> None:
        self._keep_up_with_the_clock()
        self._live.debug(request)

    def _quick_save(self, request: Any, response: Any) -> None:
        self._live.quick_save()

    def _quick_load(self, request: Any, response: Any) -> None:
        if self._playback:
            raise GameError("a replay has nothing to load")
        self._live.quick_load()
        self._start_the_clock()
        self._status = api.in_game

    def _obs_action(self, request: Any, response: Any) -> None:
        """Accepted, as pysc2's viewer sends them. A replay keeps to its player's camera."""

    def _step(self, request: Any, response: Any) -> None:
        loops = max(1, request.count)
        if self._is_real_time:
            self._keep_up_with_the_clock(wait_for=self._match.game.loop + loops)
        else:
            self._advance(loops)
        self._notice_the_end()
        response.simulation_loop = self._match.game.loop

    def _advance(self, loops: int) -> None:
        (self._playback or self._live).advance(loops)

    def _notice_the_end(self) -> None:
        if (self._playback or self._match.game).is_over:
            self._status = api.ended

    def _start_the_clock(self) -> None:
        """It runs from the next request, so that a slow start loses nothing of the episode."""
        self._clock_start: float | None = None
        self._clock_loops = 0

    def _keep_up_with_the_clock(self, wait_for: int = 0) -> None:
        """In real time, plays the loops that are due, and on to the game loop `wait_for`."""
        if not self._is_real_time or self._status == api.ended:
            return
        game, now = self._match.game, time.monotonic()
        if self._clock_start is None:
            self._clock_start = now
        due = int((now - self._clock_start) * LOOPS_PER_SECOND) - self._clock_loops
        if (loops := max(due, min(wait_for - game.loop, game.time_limit))) > 0:
            self._advance(loops)
            self._clock_loops += loops
            finish = self._clock_start + self._clock_loops / LOOPS_PER_SECOND
            time.sleep(max(0.0, finish - time.monotonic()))

    def _observation(self, request: Any, response: Any) -> None:
        self._keep_up_with_the_clock(wait_for=request.game_loop)
        self._notice_the_end()
        if request.disable_fog or self._disable_fog:
            with self._match.game.fog_lifted():
                self._writer.write(response)
        else:
            self._writer.write(response)
        self._match.player.report(response)
        if self._status == api.ended:  # and not at the end of a replay's earlier episodes
            result = self._match.game.result
            response.player_result.add(player_id=PLAYER_ID, result=result)
            if self._match.setup.bot_race:
                response.player_result.add(player_id=ENEMY_ID, result=_OPPOSITE.get(result, result))

    def _save_replay(self, request: Any, response: Any) -> None:
        if self._playback:
            raise GameError("a replay that is being played cannot be saved again")
        response.data = self._live.recording().to_bytes()

    def _replay_info(self, request: Any, response: Any) -> None:
        recording = _read_recording(request)
        setup = recording.setup
        self._ping(None, response)
        response.map_name = setup.map
        if is_installed(setup):  # pysc2's players would look for it, and the replay holds it
            response.local_map_path = path_of(setup)
        response.game_duration_loops = recording.loops
        response.game_duration_seconds = recording.loops / LOOPS_PER_SECOND
        for player in _players(setup, common.Terran, ""):
            response.player_info.add(player_info=player)

    def _start_replay(self, request: Any, response: Any) -> None:
        recording = _read_recording(request)
        if request.observed_player_id not in (0, PLAYER_ID):
            raise GameError(f"it shows a replay as player {PLAYER_ID} saw it, and no other")
        playback = Playback(recording)
        interface = Interface(request.options, playback.match.game.map)
        verify(recording)
        if has_older_rules(recording):
            note = f"{RULES_CHANGED}, but it still plays to its score of {recording.score}"
            print(f"The {STAND_IN_NAME}: {note}.", file=sys.stderr, flush=True)
        self._watch(playback.match, interface, request.disable_fog)
        self._playback, self._race, self._name = playback, common.Terran, ""
        self._is_real_time, self._status = request.realtime, api.in_replay


def _read_recording(request: Any) -> Recording:
    data = request.replay_data
    if request.replay_path:
        data = read_replay_file(Path(request.replay_path)).data
    try:
        return Recording.from_bytes(data)
    except ValueError as cause:
        raise GameError(f"cannot play this replay: {cause}") from None


def _players(setup: Setup, race: int, name: str) -> list[Any]:
    """A map gives each side its units, whatever race was asked for."""
    players = [api.PlayerInfo(player_id=PLAYER_ID, type=api.Participant, player_name=name)]
    if setup.bot_race:
        players.append(api.PlayerInfo(player_id=ENEMY_ID, type=api.Computer))
        players[1].difficulty = setup.bot_difficulty or api.VeryEasy
    for player, asked in zip(players, (race or common.Terran, setup.bot_race), strict=False):
        player.race_requested = asked
        player.race_actual = common.Terran if asked == common.Random else asked
    return players
