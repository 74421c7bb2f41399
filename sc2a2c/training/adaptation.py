"""What a run learns beside its weights: which functions to deal, and the size of its rewards."""

from collections.abc import Mapping

import torch
from torch import Tensor

from sc2a2c.agents.dealing import Dealer, DealtEnv
from sc2a2c.agents.distributed import Ranks
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.returns import power_sums
from sc2a2c.agents.reward_scaling import RewardScaler
from sc2a2c.agents.rollout import Rollout
from sc2a2c.config.schema import Config
from sc2a2c.envs.interface import VecEnv
from sc2a2c.envs.spec import EnvSpec
from sc2a2c.errors import UserError


class Adaptation:
    """Every rank holds the same. Without the settings that ask for it, it does nothing."""

    def __init__(self, config: Config, spec: EnvSpec, saved: Mapping[str, Tensor]) -> None:
        self._config, self._names = config, spec.function_names
        self._dealer = Dealer(len(self._names)) if config.deal_functions else None
        self._scaler = RewardScaler(config.discount) if config.normalize_rewards else None
        self._env: DealtEnv | None = None
        try:
            arrays = {name: tensor.numpy() for name, tensor in saved.items()}
            if self._scaler and "reward_sums" in arrays:
                self._scaler.sums[:] = arrays["reward_sums"]
            if self._dealer and arrays.keys() - {"reward_sums"}:
                self._dealer.load_state_dict(arrays)
        except (KeyError, ValueError) as error:
            raise UserError(
                f"the checkpoint's adaptation is malformed ({error}): use another checkpoint"
            ) from None

    def wrap(self, env: VecEnv) -> VecEnv:
        """The environments to train on."""
        self._env = DealtEnv(env, self._dealer) if self._dealer else None
        return self._env or env

    def learn(self, rollout: Rollout, ranks: Ranks) -> Rollout:
        """Returns the rollout with the rewards to learn from."""
        if not (self._dealer or self._scaler):
            return rollout
        sums = power_sums(rollout.rewards, rollout.valid).numpy(force=True)
        everyone = ranks.gather((sums, self._env and self._env.take_lesson()))
        if self._dealer:
            for _, lesson in everyone:
                assert lesson
                self._dealer.learn(*lesson)
        if not self._scaler:
            return rollout
        self._scaler.add(sum((sums for sums, _ in everyone[1:]), everyone[0][0]))
        return rollout._replace(rewards=rollout.rewards * self._scaler.scale)

    def prepare_to_play(self, policy: Policy, steps: int) -> None:
        """For evaluation. A function that training has not offered would be called at random."""
        withheld = set(self._config.withheld_at(steps))
        if self._dealer:
            hand = zip(self._names, self._dealer.likeliest_hand, strict=True)
            withheld |= {name for name, is_dealt in hand if not is_dealt}
        policy.withhold(withheld)
        policy.reward_scale = self._scaler.scale if self._scaler else 1.0

    def describe(self) -> dict[str, float]:
        metrics = {"rl/reward_scale": self._scaler.scale} if self._scaler else {}
        if dealer := self._dealer:
            shares = torch.from_numpy(dealer.logits).sigmoid().tolist()
            rows = list(zip(self._names, shares, dealer.offered, strict=True))[1:]
            metrics |= {f"dealt/{name}": share for name, share, is_offered in rows if is_offered}
        return metrics

    def state_dict(self) -> dict[str, Tensor]:
        arrays = self._dealer.state_dict() if self._dealer else {}
        arrays |= {"reward_sums": self._scaler.sums} if self._scaler else {}
        return {name: torch.tensor(array) for name, array in arrays.items()}
