"""Refuses settings with which a run cannot learn, and warns of those with which it hardly can."""

from sc2a2c.config.schema import Config, preset
from sc2a2c.config.user_code import UserCode
from sc2a2c.errors import UserError
from sc2a2c.training import factories

# What a map may call for, and how the names begin of the functions that can do it.
_ABILITIES = {
    "attack": ("Attack_", "Smart_"),
    "move": ("Move_", "Attack_", "Smart_", "Patrol_"),
    "train a unit": ("Train_",),
}


def check_code_is_given(config: Config, code: UserCode) -> None:
    """A config or a run that names the user's code must not go on without it in silence."""
    for flag, name in (("algo", config.algo_class), ("reward", config.reward)):
        if name and getattr(code, flag) is None:
            plain = config.algo if flag == "algo" else "none"
            raise UserError(
                f"these settings use your own {flag}, {name}, and code is never imported because a"
                f" file names it. Add --{flag} {name} (from Python, {flag}=), or --{flag} {plain}"
                " to train without it."
            )


def check_algorithm(config: Config, code: UserCode, ranks: int = 1) -> None:
    """Refuses settings that do not give the algorithm what its class says that it needs."""
    algo, needs = config.algo_class or config.algo, factories.make_objective(config, code.algo)
    if needs.needs_action_values and config.network == "atari":
        raise UserError(
            f"{algo} cannot train atari: each step tells its critic about one pixel, so the"
            " critic must share weights across pixels, and atari keeps no map of them. Use"
            " --network units or fullyconv."
        )
    if needs.needs_action_values and config.network == "custom":
        raise UserError(f"{algo} needs a critic's heads, which only units and fullyconv have")
    if needs.needs_action_values and config.algo != "qcritic":
        raise UserError(f"{algo} needs a critic's heads, so it must extend sc2a2c.QCritic")
    if config.envs < needs.min_envs:
        raise UserError(f"{algo} needs envs of {needs.min_envs} or more")
    whole_episodes = factories.plays_whole_episodes(config, needs)
    keeps_sequences = config.recurrent or whole_episodes
    if config.minibatches > (most := config.envs * (1 if keeps_sequences else config.rollout)):
        shared = (
            "environments, whose steps stay together" if keeps_sequences else "steps in an update"
        )
        raise UserError(f"minibatches must be at most {most}, the number of {shared}")
    samples = ranks * config.envs * (config.rollout - config.burn_in)
    if config.normalize_advantages and samples == 1 and not whole_episodes:
        raise UserError(
            "each update has one sample, and normalising one advantage makes it 0, so the policy"
            " cannot learn. Raise --envs or --rollout, or add --normalize_advantages off."
        )


def missing_abilities(config: Config) -> list[str]:
    """Warnings for what the map's own preset lets the agent do, and its functions do not."""
    usual = preset(config.game_map, env="sc2").functions  # that back end has every map
    warnings = []
    for ability, prefixes in _ABILITIES.items():
        needed = [name for name in usual if name.startswith(prefixes[0])]
        if needed and not any(name.startswith(("all", *prefixes)) for name in config.functions):
            warnings.append(
                f"Warning: none of the functions ({', '.join(config.functions)}) can {ability},"
                f" which {config.map_name} calls for. Add {needed[0]} to `functions`, or remove"
                " that setting if it comes from another map's config."
            )
    return warnings
