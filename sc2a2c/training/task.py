"""One of a run's maps: a worker's games of it, and what is learned for it alone."""

from collections.abc import Mapping, Sequence

import torch

from sc2a2c.agents.experience.lanes import Lanes
from sc2a2c.agents.experience.shaping import ShapedEnv
from sc2a2c.agents.exploration.function_dropout import DropoutEnv
from sc2a2c.agents.exploration.wound_credit import WoundCreditEnv
from sc2a2c.agents.learner import Learner
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.settings import Config
from sc2a2c.config.user_code import UserCode
from sc2a2c.envs.interface import VecEnv
from sc2a2c.factories.environments import can_be_won, kill_points
from sc2a2c.factories.learning import make_collector, make_dropout, make_normaliser
from sc2a2c.factories.networks import make_network
from sc2a2c.storage.checkpoint import Checkpoint
from sc2a2c.training.teaching import seat_teacher


class Task:
    def __init__(
        self,
        config: Config,
        lanes: Sequence[tuple[VecEnv, int]],
        learner: Learner,
        code: UserCode,
        start: Checkpoint | None,
        teacher: Policy | None,
    ) -> None:
        """`config` is for this map alone. Each of the `lanes` has its games and their seed."""
        self.config, self.spec = config, lanes[0][0].spec
        if self.spec != learner.policy.network.spec:
            learner = learner.through(make_network(config, self.spec, code.network))
        self.learner, self.can_be_won = learner, can_be_won(config.game)
        learned = _what_still_holds(start.as_on(config.game), config) if start else {}
        self.dropout = make_dropout(config, self.spec, learned)
        self.normaliser = make_normaliser(config, learned)
        self.dropout_envs: list[DropoutEnv] = []
        credits_wounds = config.experience.credit_wounds and self.spec.unit_features
        points, collectors = kill_points(config.game) if credits_wounds else {}, []
        for env, seed in lanes:
            seated = seat_teacher(teacher, env) if teacher else None
            if code.reward:
                env = ShapedEnv(env, code.reward)
            elif points:
                env = WoundCreditEnv(env, points)
            if self.dropout:
                self.dropout_envs.append(env := DropoutEnv(env, self.dropout))
            collectors.append(make_collector(config.experience, env, learner, seed, seated))
        self.lanes = Lanes(collectors, learner.policy.device)

    def tagged(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """For a run on several maps."""
        prefix = f"map/{self.config.game.map_name}/"
        return {prefix + tag: float(value) for tag, value in metrics.items()}

    def adaptation(self) -> dict[str, torch.Tensor]:
        arrays = self.dropout.state_dict() if self.dropout else {}
        arrays |= {"reward_sums": self.normaliser.sums} if self.normaliser else {}
        return {name: torch.tensor(array) for name, array in arrays.items()}


def _what_still_holds(start: Checkpoint, config: Config) -> dict[str, torch.Tensor]:
    """Which functions to drop was learned for one map, and the rewards' scale for one reward."""
    before, learned = start.config, dict(start.adaptation)
    if not before.game.has_the_map_of(config.game):
        return {}
    if any(before.values[name] != config.values[name] for name in ("reward", "step_loops")):
        learned.pop("reward_sums", None)
    return learned
