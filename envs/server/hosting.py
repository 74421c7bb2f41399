"""A match that the stand-in hosts: its episodes, and the requests that change it."""

import copy
import dataclasses
import zlib
from typing import Any

from sc2a2c.envs.errors import GameError
from sc2a2c.envs.sc2.protocol import api
from sc2a2c.envs.scenario import Scenario, parse_scenario
from sc2a2c.envs.scenario.two_players import for_two_players
from sc2a2c.envs.server import smac
from sc2a2c.envs.server.actions import Player
from sc2a2c.envs.server.debugging import Debugger
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.server.interface import Interface
from sc2a2c.envs.server.raw_units import PLAYER_ID
from sc2a2c.envs.server.recording import (
    ACTION,
    DEBUG,
    RESTART,
    RIVAL_ACTION,
    STEP,
    Event,
    Recording,
    Setup,
)
from sc2a2c.envs.sim.jit import SOURCE_HASH

# A match may run for days, so its replay keeps the last two stretches of about this length.
STRETCH_BYTES, STRETCH_LOOPS = 2**22, 2**19
FILM_PIXELS = 64  # of the screen and the minimap, when a replay is drawn
_EVENT_BYTES = 12  # beside its request


def map_of(setup: Setup) -> str | Scenario:
    """Raises `GameError` if two players cannot play it."""
    if not setup.scenario:
        if setup.has_rival:
            raise GameError(f"{setup.map} is for one player")
        return setup.map
    scenario = parse_scenario(setup.scenario, setup.map, is_stored=True)
    if setup.has_rival:
        return for_two_players(scenario, evens_out=not setup.stock_rival)
    return scenario


def _start(setup: Setup) -> Game:
    game = Game(map_of(setup), setup.seed, FILM_PIXELS, FILM_PIXELS, balance=setup.balance)
    game.world["leaky"] = True
    if setup.smac:
        smac.prepare(game)
    if setup.disable_fog:
        game.lift_fog()
    game.start_match(setup.seed, setup.carried)
    game.compile()
    return game


class Match:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.game = _start(setup)
        self.ally_types = smac.ally_types(self.game) if setup.smac else {}
        options = [setup.options, setup.rival_options][: 1 + setup.has_rival]
        self.interfaces = {
            player_id: Interface(api.InterfaceOptions.FromString(serialised), self.game.map)
            for player_id, serialised in enumerate(options, PLAYER_ID)
        }
        self.players = {key: Player(self.game, value) for key, value in self.interfaces.items()}
        self._debugger = Debugger(self.game, self.interfaces[PLAYER_ID], self.ally_types)
        self.outcomes: list[int] = []  # of the episodes before this one
        self.score: float = 0  # after the latest step

    def act(self, request: Any, player_id: int) -> list[int]:
        """Takes a `RequestAction`, and returns an `ActionResult` for each of its actions."""
        with self.game.as_player(player_id):
            return self.players[player_id].act(request.actions)

    def debug(self, request: Any) -> None:
        self._debugger.run(request.debug)

    def advance(self, loops: int) -> None:
        self.game.advance(loops)
        for player_id, player in self.players.items():
            with self.game.as_player(player_id):
                player.note_late_failure()
        self.score = self.game.score

    def restart(self) -> None:
        self.outcomes.append(self.outcome())
        self.game.restart()
        for player in self.players.values():
            player.forget()

    def outcome(self) -> int:
        """A checksum of how the episode stands, too coarse to notice a processor's rounding."""
        return zlib.crc32(repr(self.game.summary()).encode())


@dataclasses.dataclass
class _Stretch:
    """Whole episodes, and the state that the first began from."""

    carried: dict[str, int]
    first_episode: int = 0
    events: list[Event] = dataclasses.field(default_factory=list)
    size: int = 0
    loops: int = 0


class LiveMatch(Match):
    """One that is being played, and recorded."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.total_loops = 0
        self._stretches = [_Stretch({})]
        self._saved: Any = None
        if setup.smac and setup.map != smac.FLAT_MAP:
            self._play(1)  # SMAC first sees its units a loop after they were created

    def act(self, request: Any, player_id: int) -> list[int]:
        results = super().act(request, player_id)
        if request.ByteSize() > 2 * len(results):  # not just no_op, which is an empty action
            self._note(
                ACTION if player_id == PLAYER_ID else RIVAL_ACTION, request.SerializeToString()
            )
        return results

    def debug(self, request: Any) -> None:
        changes = api.RequestDebug(debug=[c for c in request.debug if not c.HasField("draw")])
        super().debug(changes)
        if changes.debug:
            self._note(DEBUG, changes.SerializeToString())

    def advance(self, loops: int) -> None:
        if self.setup.smac and self.game.has_emptied and loops > 1:
            self._play(1)
            loops -= 1
        self._play(min(loops, STRETCH_LOOPS))

    def _play(self, loops: int) -> None:
        before, stretch = self.game.loop, self._stretches[-1]
        super().advance(loops)
        played = self.game.loop - before
        self.total_loops, stretch.loops = self.total_loops + played, stretch.loops + played
        if stretch.events and stretch.events[-1][0] == STEP:
            stretch.events[-1] = STEP, stretch.events[-1][1] + played
        else:
            self._note(STEP, played)
        if self.setup.smac and self.game.has_emptied:  # as the trigger in SMAC's maps does
            self.restart()

    def restart(self) -> None:
        self._note(RESTART, 0)
        stretch = self._stretches[-1]
        if stretch.size > STRETCH_BYTES or stretch.loops > STRETCH_LOOPS:
            del self.outcomes[: stretch.first_episode]
            stretch.first_episode = 0
            self._stretches = [stretch, _Stretch(self.game.carried(), len(self.outcomes) + 1)]
        super().restart()

    def quick_save(self) -> None:
        self._saved = self.game.save(), copy.deepcopy((self._stretches, self.outcomes, self.score))

    def quick_load(self) -> None:
        """The replay then goes on from the save, too."""
        if self._saved is None:
            raise GameError("quick_load needs a quick_save first")
        self.game.load(self._saved[0])
        self._stretches, self.outcomes, self.score = copy.deepcopy(self._saved[1])
        self.players[PLAYER_ID].forget()

    def recording(self) -> Recording:
        setup = dataclasses.replace(self.setup, carried=self._stretches[0].carried)
        events = [event for stretch in self._stretches for event in stretch.events]
        return Recording(
            setup, events, round(self.score), SOURCE_HASH, [*self.outcomes, self.outcome()]
        )

    def _note(self, kind: str, detail: Any) -> None:
        stretch = self._stretches[-1]
        stretch.events.append((kind, detail))
        stretch.size += _EVENT_BYTES + (len(detail) if isinstance(detail, bytes) else 0)
