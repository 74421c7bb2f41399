"""smacv2's wrapper, which draws new teams and places for each episode."""

from typing import Any

from sc2a2c.smac.single import StarCraft2Env


class StarCraftCapabilityEnvWrapper(StarCraft2Env):
    """The environment draws by itself, so it stands for the inner `env` as well."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        if not self.fight.draw:
            raise ValueError(
                f"{self.map_name} has fixed teams: use StarCraft2Env, or one of SMACv2's maps"
            )

    @property
    def env(self) -> StarCraft2Env:
        return self
