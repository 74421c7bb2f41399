"""The modules that `with-sim --fast-smac` gives in place of smac's and smacv2's."""

import importlib.abc
import importlib.machinery
from types import ModuleType
from typing import Any

from sc2a2c.envs.smac.draws import RACES, Draw
from sc2a2c.envs.smac.maps import SMAC_MAPS, Fight, find_fight
from sc2a2c.smac import StarCraft2Env, StarCraftCapabilityEnvWrapper
from sc2a2c.smac.own_maps import map_params, own_maps


class MultiAgentEnv:
    """smac's base class, for a trainer's own environments."""

    n_agents: int
    episode_limit: int

    def get_env_info(self: Any) -> dict[str, int]:
        sizes = {"state_shape": self.get_state_size(), "obs_shape": self.get_obs_size()}
        counts = {"n_actions": self.get_total_actions(), "n_agents": self.n_agents}
        return sizes | counts | {"episode_limit": self.episode_limit}


def get_map_params(map_name: str) -> dict[str, Any]:
    race = map_name.removeprefix("10gen_")
    if race in RACES:
        return map_params(Fight.drawn(Draw(race, 10, 10)))
    return map_params(find_fight(own_maps().get(map_name, map_name)))


def get_smac_map_registry() -> dict[str, dict[str, Any]]:
    return {name: get_map_params(name) for name in (*SMAC_MAPS, *own_maps())}


_CLASSES = MultiAgentEnv, StarCraft2Env, StarCraftCapabilityEnvWrapper
# What each module holds, by its name within either package.
_MODULES: dict[str, tuple[Any, ...]] = {
    "": (),
    "env": _CLASSES,
    "env.multiagentenv": _CLASSES,
    "env.starcraft2": (),
    "env.starcraft2.starcraft2": _CLASSES,
    "env.starcraft2.wrapper": _CLASSES,
    "env.starcraft2.maps": (get_map_params,),
    "env.starcraft2.maps.smac_maps": (get_smac_map_registry,),
}


class _Loader(importlib.abc.Loader):
    def exec_module(self, module: ModuleType) -> None:
        for value in _MODULES[module.__name__.partition(".")[2]]:
            setattr(module, value.__name__, value)


def find_spec(name: str) -> importlib.machinery.ModuleSpec:
    if name.partition(".")[2] not in _MODULES:
        raise ModuleNotFoundError(
            f"--fast-smac has no {name}. Leave out that flag to run the package itself.", name=name
        )
    return importlib.machinery.ModuleSpec(name, _Loader(), is_package=True)
