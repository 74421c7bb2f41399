"""Records a game as it is played, with both players' choices, as the first player sees it."""

import dataclasses
from typing import Any

import numpy as np

from sc2a2c.envs.duel.seats import FunctionSeat, Seat, UnitSeat
from sc2a2c.envs.interface import plain_score
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.jit import SOURCE_HASH
from sc2a2c.envs.spec import ARGUMENT, SCREEN_WIDTH, index_to_point
from sc2a2c.envs.team import FIRST_MOVE, NO_OP
from sc2a2c.replays.choices import choices_of
from sc2a2c.replays.file import Header, Replay
from sc2a2c.replays.frame_recorder import SimFrameRecorder


class Film:
    """The built-in enemy has no seat. Nor has a person, of whom it keeps a step's last call."""

    def __init__(self, game: Game, step_loops: int, own: Seat | None, rival: Seat | None) -> None:
        self._game, self._step_loops, self._own, self._rival = game, step_loops, own, rival
        self._frames = SimFrameRecorder(game)
        self._scores: list[float] = []
        self._actions: list[Any] = []
        self._identities: list[list[int]] = []
        self._rival_choices: list[tuple[int, ...]] = []
        self._rival_clicks: list[tuple[float, ...]] = []

    @property
    def steps(self) -> int:
        return len(self._actions)

    def add_frame(self) -> None:
        """Call it at the start, and after each step."""
        if self._scores:
            self._note_the_rivals_action()
            self._actions.append(self._own_action())
        self._frames.add_frame()
        self._scores.append(self._game.score)
        if isinstance(self._own, UnitSeat):
            self._identities.append(self._identify(self._own))
        if isinstance(self._rival, UnitSeat):
            self._rivals_identities = self._identify(self._rival)

    def replay(self, agent: str, opponent: str, **rules: Any) -> Replay:
        """`rules` are the header's `balance` and `randomize`."""
        game, own, size = self._game, self._own, self._game.display.screen_columns
        header = Header(
            map=game.map.name,
            env="sim",
            simulated=True,
            agent=agent,
            opponent=opponent,
            score=plain_score(self._scores[-1] - self._scores[0]),
            resolution=size,
            step_loops=self._step_loops,
            seed=int(game.world["episode_seed"]),
            rules=SOURCE_HASH,
            screen_layers=[],
            minimap_layers=[],
            scenario=game.map.scenario.text if game.map.scenario else "",
            **rules,
        )
        if isinstance(own, UnitSeat):
            header = dataclasses.replace(header, control="units", first_ability=own.first_ability)
        no_layers = np.zeros((self.steps, 0, size, size), np.int16)
        return Replay(
            header,
            np.array(self._actions, np.int32),
            np.diff(self._scores),
            np.arange(self.steps) * self._step_loops / game.time_limit,
            no_layers,
            no_layers,
            self._frames.finish(),
            np.array(self._identities[:-1] or np.zeros((0, 0)), np.int32),
            np.reshape(self._rival_choices, (-1, 5)).astype(np.int32),
            np.reshape(self._rival_clicks, (-1, 3)),
        )

    def _identify(self, seat: UnitSeat) -> list[int]:
        members = seat.battles.members[0]
        tags = self._game.world["units"]["tag"][members["slot"]]
        return self._frames.identities_of(np.where(members["alive"], tags, 0))

    def _own_action(self) -> Any:
        world = self._game.world
        if isinstance(self._own, UnitSeat):
            return self._deeds(self._own, bool(world["turned"]))
        function, *arguments = world["last_action"].tolist()
        return [
            self._own.spec.function_ids[function] if self._own else max(function, 0),
            *arguments,
        ]

    def _note_the_rivals_action(self) -> None:
        seat, world = self._rival, self._game.world
        if isinstance(seat, UnitSeat):
            deeds, identities = self._deeds(seat, not world["turned"]), self._rivals_identities
            deeds[deeds >= (seat.first_ability or np.inf)] = NO_OP  # an ability shows itself
            healers = set(np.compress(seat.battles.members["heals"][0], identities).tolist())
            choices = choices_of(deeds.tolist(), identities, healers)
            self._rival_choices += [(self.steps, *choice) for choice in choices]
        elif isinstance(seat, FunctionSeat):
            rival, span = world["rival"], self._game.map.size
            screen = np.subtract((rival["camera_x"], span - rival["camera_y"]), SCREEN_WIDTH / 2)
            views = (ARGUMENT.screen, screen, SCREEN_WIDTH), (ARGUMENT.minimap, np.zeros(2), span)
            for argument, corner, width in views:
                if (index := int(rival["last_action"][1 + argument])) >= 0:
                    pixel = np.add(index_to_point(index, seat.spec.resolution), 0.5)
                    point = corner + pixel * width / seat.spec.resolution
                    self._rival_clicks.append((self.steps, *point))

    def _deeds(self, seat: UnitSeat, is_second: bool) -> np.ndarray:
        """`[A]`, with their directions as the map has them."""
        battles, world = seat.battles, self._game.world
        deeds = battles.members["last_action"][0, : battles.fight.allies].copy()
        for first, name in ((FIRST_MOVE, "mirrors_y"), (FIRST_MOVE + 2, "mirrors_x")):
            if is_second and world[name]:
                deeds = np.select([deeds == first, deeds == first + 1], [first + 1, first], deeds)
        return deeds
