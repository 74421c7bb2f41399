"""B games of one fight under SMAC's rules, on which every interface is built. A is allies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sc2a2c.envs.balance import DEFAULT_BALANCE
from sc2a2c.envs.interface import game_seeds
from sc2a2c.envs.jit import specialised
from sc2a2c.envs.sim import kernels
from sc2a2c.envs.sim.maps import find_map
from sc2a2c.envs.sim.worlds import make_worlds
from sc2a2c.envs.smac import actions, judging, members, observations
from sc2a2c.envs.smac.draws import Recruit
from sc2a2c.envs.smac.heuristic import choose_as_heuristic
from sc2a2c.envs.smac.maps import Fight
from sc2a2c.envs.smac.names import Names
from sc2a2c.envs.smac.observations import Seen
from sc2a2c.envs.smac.options import Options
from sc2a2c.envs.smac.records import open_books


class IllegalActionError(ValueError, AssertionError):
    """It is an `AssertionError` too, since that is what smac raises."""


class Battles:
    """A game that has ended keeps its result until it is started again.

    `results[B]` and `members[B, units]` are the records of records.py.
    """

    def __init__(
        self,
        fight: Fight,
        count: int,
        options: Options | None = None,
        *,
        episode_limit: int = 0,
        balance: str = DEFAULT_BALANCE,
        randomize: bool = False,
        guesses: Mapping[str, float] | None = None,
        worlds: Any = None,
    ) -> None:
        """By default the limit is SMAC's, which is in steps whatever their length.

        Two players share their `worlds`. Then their `Duel` starts and advances the games.
        """
        self.fight, self.count = fight, count
        self.options = options = options or fight.usual_options
        self.episode_limit = episode_limit or fight.episode_limit()
        if worlds is None:
            game_map = find_map(fight.scenario)
            worlds = make_worlds(
                game_map, count, balance=balance, randomize=randomize, guesses=guesses
            )
            worlds["endless"] = fight.scenario.is_plain  # SMAC judges after a whole step
        self.worlds = worlds
        if fight.draw:
            self.worlds["script"]["groups"]["count"] = 0
        self.books = open_books(fight, options, count, self.episode_limit)
        self.results, self.members = self.books.battles, self.books.members
        self.action_count = int(self.books.rules["action_count"][0])
        self.names = Names(fight, options, self.action_count)
        self.seen = self.new_arrays()
        self.line_ups: list[Sequence[Recruit]] = [()] * count  # as SMACv2's maps drew them
        self.everyone = np.ones(count, np.bool_)
        self._unread = kernels.outcome_arrays(count)
        self._compile()

    def new_arrays(self) -> Seen:
        agents = self.count, self.fight.allies
        return Seen(
            np.zeros((*agents, len(self.names.observation)), np.float32),
            np.zeros((self.count, len(self.names.state)), np.float32),
            np.zeros((*agents, self.action_count), np.bool_),
        )

    def seed(self, seed: int) -> None:
        """Game i then depends on the seed and on i alone."""
        self.worlds["random_state"] = game_seeds(seed, self.count)
        self.results["best_return"] = 0

    def start(self, chosen: np.ndarray, line_up: Sequence[Recruit] = ()) -> None:
        """The `chosen[B]` games. A `line_up` takes the place of SMACv2's draw."""
        self._start_episodes(self.worlds, chosen)
        for game in chosen.nonzero()[0].tolist():
            world = self.worlds[game : game + 1]
            if self.fight.draw:
                recruits = line_up or self.fight.draw.line_up(int(world["episode_seed"][0]))
                self.line_ups[game] = recruits
                self._create_teams(world, np.array(recruits, np.float32), self.fight.allies)
            self._advance(world, 1, *self._unread)  # as the game has by the first observation
        self.enlist(chosen)

    def enlist(self, chosen: np.ndarray) -> None:
        """Numbers the units of the `chosen[B]` games, which have just started."""
        self._begin(self.worlds, self.books, chosen)

    def play(self, given: Any, *, forgiving: bool = False) -> int:
        """A step of `given[B, A]`. Returns how many games are over.

        An action that is not available is refused, unless `forgiving`: then that unit stops.
        """
        self.choose(given, forgiving=forgiving)
        return self.play_deeds()

    def choose(self, given: Any, *, forgiving: bool = False) -> None:
        """Sets each ally's `deed`."""
        chosen, is_heuristic = self._as_actions(given), self.options.heuristic_ai
        if (place := self._choose(self.worlds, self.books, chosen, forgiving or is_heuristic)) >= 0:
            raise IllegalActionError(self._refusal(chosen, *divmod(place, self.fight.allies)))
        if is_heuristic:
            choose_as_heuristic(self.books)

    def play_deeds(self) -> int:
        """A step in which each ally does its member's `deed`, available or not."""
        self.give_orders()
        self._advance(self.worlds, self.options.step_mul, *self._unread)
        return self.judge()

    def give_orders(self) -> None:
        self._act(self.worlds, self.books)

    def judge(self) -> int:
        return self._judge(self.worlds, self.books)

    def observe(self, chosen: np.ndarray | None = None, out: Seen | None = None) -> Seen:
        """By default of every game, into `seen`."""
        out = out or self.seen
        self._observe(self.worlds, self.books, self.everyone if chosen is None else chosen, out)
        return out

    def read_units(self) -> None:
        """Call it after editing `worlds`."""
        members.read_units(self.worlds, self.books)

    def _as_actions(self, given: Any) -> np.ndarray:
        array, shape = np.asarray(given), (self.count, self.fight.allies)
        if array.shape != shape:
            raise ValueError(
                f"the actions need the shape {shape}, one for each agent of each game, not"
                f" {array.shape}"
            )
        chosen = np.ascontiguousarray(array, np.int64)
        if array.dtype.kind not in "iu" and (chosen != array).any():
            raise ValueError("the actions must be whole numbers")
        return chosen

    def _refusal(self, chosen: np.ndarray, game: int, agent: int) -> str:
        available = self.observe().available[game, agent].nonzero()[0].tolist()
        who = f"agent {agent}" + f" of game {game}" * (self.count > 1)
        who += "" if self.members["alive"][game, agent] else " is dead, and"
        return f"{who} cannot take action {chosen[game, agent]}: it may take only {available}"

    def _compile(self) -> None:
        worlds, books, mask = self.worlds, self.books, self.everyone
        self._start_episodes = specialised(kernels.start_episodes, worlds, mask)
        self._advance = specialised(kernels.advance, worlds, 1, *self._unread)
        self._begin = specialised(members.begin_battles, worlds, books, mask)
        self._choose = specialised(actions.choose, worlds, books, np.zeros((1, 1), np.int64), False)
        self._act = specialised(actions.act, worlds, books)
        self._judge = specialised(judging.judge, worlds, books)
        self._observe = specialised(observations.observe, worlds, books, mask, self.seen)
        if self.fight.draw:
            line_up = np.zeros((1, 3), np.float32)
            self._create_teams = specialised(members.create_teams, worlds, line_up, 1)
