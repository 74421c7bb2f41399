"""Idle, random and scripted play, beside which a score shows whether anything was learned."""

import functools
from collections.abc import Mapping

from sc2a2c.agents.baselines.idle import IdleAgent, IdleTeam
from sc2a2c.agents.baselines.random import RandomAgent
from sc2a2c.agents.baselines.scripted import SCRIPTS
from sc2a2c.agents.baselines.scripted.baseline import Baseline, TargetPicker
from sc2a2c.agents.baselines.scripted.script import Script, ScriptedAgent
from sc2a2c.agents.baselines.scripted.team import NearestFirst
from sc2a2c.agents.policy.policy import Agent
from sc2a2c.config.game import GameSettings
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.spec import OWN, EnvSpec
from sc2a2c.envs.tables import make_spec
from sc2a2c.errors import UserError
from sc2a2c.evaluation.play import play_episodes
from sc2a2c.evaluation.verdict import Standing
from sc2a2c.factories.environments import episodes_within, open_env

BASELINES = ("idle", "random", "scripted")
BASELINE_RESOLUTION = 64  # that of the published scores
_MOST_STEPS = 12_000  # of each baseline, which is about a second


def baseline_agent(
    name: str, game: GameSettings, seed: int, resolution: int = BASELINE_RESOLUTION
) -> tuple[EnvSpec, Agent]:
    if game.by_units:
        spec = team_spec(game.fight)
        agents: dict[str, Agent] = {
            "idle": IdleTeam(),
            "random": RandomAgent(spec, seed),
            "scripted": NearestFirst(spec),
        }
        return spec, agents[name]
    if name != "scripted":
        spec = make_spec(resolution=resolution, unit_list=False)
        return spec, IdleAgent() if name == "idle" else RandomAgent(spec, seed)
    script = _script_for(game)
    spec = spec_for_script(script, resolution)
    return spec, ScriptedAgent(script, spec)


def _script_for(game: GameSettings) -> type[Script]:
    if game.scenario:
        is_passive = any(group.passive for group in game.scenario.groups if group.side == OWN)
        return TargetPicker if is_passive else Baseline
    if game.map not in SCRIPTS:
        raise UserError(f"{game.map} has no scripted agent: try --agent random")
    return SCRIPTS[game.map]


def spec_for_script(script: type[Script], resolution: int) -> EnvSpec:
    return make_spec(
        resolution=resolution,
        screen_layers=script.screen_layers,
        minimap_layers=script.minimap_layers,
    )


@functools.lru_cache(maxsize=16)
def play_baselines(game: GameSettings, most_episodes: int, seed: int) -> Mapping[str, Standing]:
    """On the simulator. Where episodes are long, they play fewer."""
    standings = {}
    for name in BASELINES:
        spec, agent = baseline_agent(name, game, seed)
        count = min(most_episodes, episodes_within(_MOST_STEPS, game, spec.step_loops))
        with open_env(game, spec, count) as env:
            standings[name] = Standing.of(play_episodes(env, agent, count, seed), game)
    return standings
