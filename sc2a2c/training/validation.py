"""Compares two of a run's checkpoints on episodes that neither training nor `eval` plays."""

import math

import numpy as np

from sc2a2c.config.game import SELF, GameSettings
from sc2a2c.config.settings import Config
from sc2a2c.config.user_code import NetworkFactory
from sc2a2c.evaluation.opponents import Opponent, opponent_of, playing
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.factories.environments import episodes_within, open_env
from sc2a2c.factories.seeds import validation_seed
from sc2a2c.storage.checkpoint import Checkpoint
from sc2a2c.storage.trained import policy_on

VALIDATION_STEPS = 50_000  # about how many are spent on judging a checkpoint
_WORTH_OF_A_WIN = 2**40


class Validator:
    def __init__(
        self, config: Config, opponent: Checkpoint | None, own: NetworkFactory | None
    ) -> None:
        """`opponent` is the run's trained one."""
        self._config, self._opponent, self._own = config, opponent, own
        self._seed = validation_seed(config.run.seed)
        self._merits: dict[str, list[np.ndarray]] = {}  # of the last two, by their names

    def gain(self, new: Checkpoint, old: Checkpoint) -> tuple[float, float]:
        """How much better `new` plays, as a share of the top score, and its standard error.

        Each map counts the same. In self-play, so does a match between the two on each.
        """
        names, gains = (new.name, old.name), []
        pairs = zip(names, (new, old), strict=True)
        merits = [self._merits.get(name) or self.merits(one) for name, one in pairs]
        self._merits = dict(zip(names, merits, strict=True))
        for game, ours, theirs in zip(self._config.games, *merits, strict=True):
            top = np.maximum(abs(ours), abs(theirs))
            top = top if game.is_generated else top.max()  # each episode has a map of its own
            gains.append((ours - theirs) / np.where(top, top, 1))
            if game.opponent == SELF:
                gains.append(self._match(new, old, game)[0])
        variance = sum(its.var() / len(its) for its in gains)
        return sum(its.mean() for its in gains) / len(gains), math.sqrt(variance) / len(gains)

    def merits(self, checkpoint: Checkpoint) -> list[np.ndarray]:
        """For each map, `[episodes]`: the score, which by units and in a match a win outweighs."""
        return [self._merits_on(game, checkpoint) for game in self._config.games]

    def _merits_on(self, game: GameSettings, checkpoint: Checkpoint) -> np.ndarray:
        if game.has_two_players and game.opponent != SELF:
            results, scores = self._match(checkpoint, self._opponent, game)
            return scores + _WORTH_OF_A_WIN * results
        player, count = self._player(checkpoint, game.alone)
        with open_env(game.alone, player.spec, count) as env:
            episodes = play_episodes(env, player.make_agent(count, self._seed), count, self._seed)
        return np.array([one.score + _WORTH_OF_A_WIN * one.won * game.by_units for one in episodes])

    def _match(
        self, checkpoint: Checkpoint, other: Checkpoint | None, game: GameSettings
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each `[episodes]`: 1 for a win, 0 for a draw and -1 for a loss, and the score."""
        player, count = self._player(checkpoint, game)
        agent, opponent = player.make_agent(count, self._seed), opponent_of(game, other, self._own)
        episodes, results = opponent.play(game, player.spec, agent, count, self._seed)
        return np.array(results, float), np.array([one.score for one in episodes])

    def _player(self, checkpoint: Checkpoint, game: GameSettings) -> tuple[Opponent, int]:
        """As `eval` would play it, and the number of its games."""
        policy = policy_on(game, checkpoint, self._config.hardware.device, self._own)
        count = validation_episodes(self._config.on(game), len(self._config.games))
        return playing(policy, game), count


def validation_episodes(config: Config, maps: int = 1) -> int:
    """On its map, if that many share the steps."""
    return episodes_within(VALIDATION_STEPS // maps, config.game, config.interface.step_loops)
