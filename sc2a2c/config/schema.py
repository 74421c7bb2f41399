"""The settings of a training run: a map's preset, then a config file, then flags."""

import dataclasses
import functools
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w

from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.config.options import option, read_options
from sc2a2c.config.scenario_preset import explores, is_an_economy, settings_for
from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.sc2.match import DIFFICULTIES, MAP_SUFFIX, PYSC2_MAPS, RACES
from sc2a2c.envs.scenario import (
    SHIPPED,
    SUFFIX,
    Scenario,
    parse_scenario,
    read_scenario,
    shipped_scenario,
)
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.envs.tables import FUNCTION_IDS, MINIMAP_LAYERS, SCREEN_LAYERS
from sc2a2c.envs.toml_file import parse_toml, read_text
from sc2a2c.errors import UserError

FORMAT_VERSION = 6
MAP_NAMES = tuple(game.name for game in MAPS)
NO_MAP = f"say which map, with --map: a scenario's {SUFFIX} file, or one of {', '.join(MAP_NAMES)}."
ENVS = ("sim", "sc2")
NETWORKS = ("units", "fullyconv", "atari")
PRESETS = ("general", "tuned", "sc2le")
PRESET_FILES = ("candidates.toml", "any_pixel.toml", "general.toml", "sc2le.toml")
TRAITS = ("preset", "network", "algo", "recurrent", "env", "pointer")  # choose among the defaults
POINTERS = ("bumps", "spots")
DEVICES = ("auto", "cpu", "cuda")
SEEDS = (0, 2**32 - 1)
RESOLUTIONS = (8, 256)
THREADS = (0, 1024)
_PRESETS = resources.files(__package__) / "presets"
_READ_LAYERS = ("fullyconv", "atari")
_COUNTS = (0, 10**15)
_NO_NAMES: tuple[str, ...] = ()
_parsed = functools.lru_cache(maxsize=16)(parse_scenario)


# fmt: off
@dataclasses.dataclass(frozen=True, kw_only=True)
class EnvConfig:
    """The environment: the settings that training and evaluation share.

    A scenario's file is read once, here. From then on `scenario_text` is the scenario, and `map`
    is only its name with the suffix.
    """

    map: str = option(
        "", f"The map to play: a name that the maps command lists, or a scenario's {SUFFIX} file."
        f" With --env sc2 it may be any map that pysc2 knows, or a {MAP_SUFFIX} file.",
        choices=(*MAP_NAMES, *SHIPPED, *PYSC2_MAPS), file_suffix=(MAP_SUFFIX, SUFFIX))
    scenario_text: str = option("", "The contents of the scenario's file.", recorded=True)
    env: str = option(
        "sim", "The back end: sim is the simulator, and sc2 is the game through pysc2.",
        choices=ENVS)
    randomize: bool = option(
        False, "Draw the simulator's guessed constants afresh for each episode.")
    balance: str = option(
        DEFAULT_BALANCE, "The game version whose costs and supply the simulator uses.",
        choices=BALANCES)
    race: str = option("terran", "With --env sc2, the agent's race on a melee map.", choices=RACES)
    opponent: str = option(
        "auto", "With --env sc2, the built-in bot's race. auto is a random race on pysc2's melee"
        " maps, and no bot on other maps.", choices=("auto", *RACES))
    difficulty: str = option(
        "very_easy", "With --env sc2, the built-in bot's difficulty.", choices=DIFFICULTIES)
    game_timeout: float = option(
        60.0, "With --env sc2, the seconds to wait for a game's answer before replacing the game.",
        within=(0.1, 10**5))

    def __post_init__(self) -> None:
        self._hold_scenario()
        if self.env == "sim" and self.map and not self.is_simulated_map:
            raise UserError(
                f"the simulator does not have {self.map}: add --env sc2, or choose a scenario or"
                f" one of {', '.join(MAP_NAMES)}"
            )
        if self.env == "sim" and self.opponent != "auto":
            raise UserError("the simulator has no opponent: add --env sc2 and a melee map")
        if self.env == "sc2" and self.randomize:
            raise UserError("randomize is for the simulator's guessed constants: use --env sim")

    @property
    def map_name(self) -> str:
        """Without a folder or a suffix."""
        return Path(self.map).stem

    @property
    def scenario(self) -> Scenario | None:
        return _parsed(self.scenario_text, self.map_name) if self.scenario_text else None

    @property
    def is_simulated_map(self) -> bool:
        """Whether the simulator has the map, whichever back end plays it."""
        return bool(self.scenario_text) or self.map in MAP_NAMES

    @property
    def game_map(self) -> str | Scenario:
        """What `SimEnv` and `find_map` take."""
        return self.scenario or self.map

    def _hold_scenario(self) -> None:
        name, text = self.map, ""
        if name in SHIPPED:
            text = self.scenario_text or shipped_scenario(name).text
        elif name.lower().endswith(SUFFIX):
            held = self.scenario or read_scenario(Path(name))
            name, text = held.name + SUFFIX, held.text
        object.__setattr__(self, "map", name)
        object.__setattr__(self, "scenario_text", text)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(EnvConfig):
    preset: str = option(
        "general", "Where the defaults come from: general is one a2c agent with all functions for"
        " any map, tuned has settings for each map, and sc2le is the paper's FullyConv.",
        choices=PRESETS)
    algo: str = option(
        "a2c", "The learning algorithm, or module:Class for your own.",
        choices=ALGORITHMS, importable=True)
    network: str = option(
        "units", "The network, or module:Class for your own, which is recorded as custom.",
        choices=(*NETWORKS, "custom"), importable=True)
    reward: str = option(
        "", "Learn from your own reward function, given as module:function, or none. The reported"
        " scores are still the map's.")
    algo_class: str = option("", "The name of your own algorithm, for the record.", recorded=True)
    network_class: str = option("", "The name of your own network, for the record.", recorded=True)
    recurrent: bool = option(False, "Give a built-in network a memory, in the form of an LSTM.")
    steps: int = option(
        0, "Stop after this many steps, counted over all environments. 0 is no limit.",
        within=_COUNTS)
    minutes: float = option(
        0.0, "Stop after this many minutes of training. 0 is no limit.", within=(0, 10**7))
    seed: int = option(0, "The seed of the weights, the episodes and the actions.", within=SEEDS)
    device: str = option(
        "auto", "Where the network runs. auto uses a GPU if there is one.", choices=DEVICES)
    threads: int = option(
        0, "The number of cores to train on, or 0 for all. The units network shares its"
        " environments among that many processes.", within=THREADS)
    precision: str = option(
        "auto", "The precision of the network's layers. auto is bfloat16 on a GPU that supports"
        " it, and float32 elsewhere.", choices=("auto", "float32", "bfloat16"))
    compile: bool = option(False, "Run the network's encoders through torch.compile.")

    envs: int = option(
        64, "The number of parallel environments, or under torchrun that of each rank.",
        within=(1, 16384))
    stagger: bool = option(
        False, "In the simulator, cut each environment's first episode short at a different time,"
        " so that an update sees every stage of an episode.")
    res: int = option(32, "The width of the screen and the minimap, in pixels.", within=RESOLUTIONS)
    step_loops: int = option(
        8, "The game loops in one agent step. A game second is 16 loops.", within=(1, 256))
    functions: tuple[str, ...] = option(
        ("all",), "The names of the pysc2 functions that the agent may call, or all.",
        choices=("all", *FUNCTION_IDS), noun="function")
    late_functions: tuple[str, ...] = option(
        _NO_NAMES, "A curriculum: functions that the agent may not call until `late_steps`.",
        choices=FUNCTION_IDS, noun="function")
    late_steps: int = option(0, "The step from which `late_functions` are offered.", within=_COUNTS)
    deal_functions: bool = option(
        False, "Deal each training episode a random subset of the functions, and learn which to"
        " deal.")
    screen_layers: tuple[str, ...] = option(
        _NO_NAMES, "The screen layers that fullyconv, atari or your own network reads.",
        choices=SCREEN_LAYERS, noun="screen layer")
    minimap_layers: tuple[str, ...] = option(
        _NO_NAMES, "The minimap layers that the network reads.",
        choices=MINIMAP_LAYERS, noun="minimap layer")
    pointer: str = option(
        "bumps", "How the units network clicks: spots chooses from a list of candidate points, and"
        " bumps draws any pixel from a mixture of bell curves.", choices=POINTERS)
    width: int = option(
        32, "The number of features for each unit in the units network.", within=(1, 1024))
    attention: int = option(
        0, "The number of attention layers between units in the units network.", within=(0, 16))

    rollout: int = option(8, "The steps that each environment takes per update.", within=(1, 4096))
    whole_episodes: bool = option(
        False, "Learn from one whole episode of each environment per update. The network reads it"
        " `rollout` steps at a time.")
    burn_in: int = option(
        0, "The steps at a rollout's start that only warm up the memory, and are not learned from.",
        within=(0, 4095))
    epochs: int = option(1, "The number of passes through each rollout.", within=(1, 1000))
    minibatches: int = option(1, "The number of gradient steps in each pass.", within=(1, 16384))
    discount: float = option(0.99, "The discount factor, gamma.", within=(0, 1))
    trace_decay: float = option(0.9, "GAE's lambda. 1 gives n-step returns.", within=(0, 1))
    reward_scale: float = option(
        1.0, "Multiplies the rewards that are learned from, and never the scores.",
        within=(0, 10**6))
    normalize_rewards: bool = option(
        False, "Scale the rewards by a running estimate, so that the returns have a size of about"
        " 8 before `reward_scale`.")
    value_weight: float = option(0.25, "The weight of the value loss.", within=(0, 10**6))
    normalize_advantages: bool = option(
        True, "Scale each update's advantages to mean 0 and standard deviation 1.")
    advantage_floor: float = option(
        0.0, "The least that `normalize_advantages` divides by, so that the critic's noise is not"
        " magnified while nothing scores.", within=(0, 10**6))
    entropy_form: str = option(
        "sampled", "How an argument's entropy is averaged: sampled is over all steps, and per_use"
        " is over the steps that used the argument.", choices=("sampled", "per_use"))
    function_entropy: float = option(
        0.01, "The weight of the entropy bonus for the choice of function.", within=(0, 1000))
    exploration: float = option(
        1.0, "Multiplies `function_entropy` at the start, and falls linearly to 1.",
        within=(1, 1000))
    exploration_steps: int = option(
        0, "The steps over which `exploration` falls.", within=_COUNTS)
    function_barrier: float = option(
        0.0, "The weight of a bonus on the mean log-probability of the available functions, which"
        " keeps the agent trying the rare ones.", within=(0, 1000))
    argument_entropy: float = option(
        0.003, "The weight of the entropy bonus for each argument.", within=(0, 1000))
    normalize_entropy: bool = option(
        False, "Divide each entropy by the log of the number of choices.")

    likelihood: str = option(
        "ratio", "For ppo, what is clipped: the probability ratio or the log-probability.",
        choices=("ratio", "log"))
    clip: float = option(0.2, "For ppo, the ratio's clip range. 0 turns it off.", within=(0, 1))
    log_clip: float = option(
        0.0, "For ppo, the log-probability's clip range. 0 turns it off.", within=(0, 1000))
    clip_bounds: str = option(
        "symmetric", "For ppo, the ratio's lower bound: symmetric is 1 - clip, and reciprocal is"
        " 1 / (1 + clip).", choices=("symmetric", "reciprocal"))
    clip_reduce: str = option(
        "early", "For ppo, early clips the whole action's ratio, and late clips the function's and"
        " each argument's separately.", choices=("early", "late"))
    anneal_clip: bool = option(False, "For ppo, anneal the clip range with the learning rate.")

    estimator: str = option(
        "all_actions", "For qcritic, how the critic's action values train the actor.",
        choices=("all_actions", "one_action", "one_action_unbiased"))
    critic_target: str = option(
        "expected_sarsa", "For qcritic, what the critic learns to predict.",
        choices=("expected_sarsa", "monte_carlo", "reward"))
    target_rate: float = option(
        0.1, "For qcritic, the share of the way that the target network moves toward the trained"
        " one at each update.", within=(1e-9, 1))
    value_penalty: float = option(
        0.0, "For qcritic, the weight of a penalty on the variance of the action values.",
        within=(0, 10**6))
    cross_entropy: float = option(
        0.0, "For qcritic, the weight of the cross-entropy between the policy and a softmax of the"
        " action values.", within=(0, 10**6))
    critic_sharpness: float = option(
        1.0, "For qcritic, multiplies the action values in that softmax.", within=(0, 10**6))
    detach_critic: bool = option(
        False, "For qcritic, keep the critic's gradient out of the features that the actor shares.")
    freeze_actor: int = option(
        0, "For qcritic, the number of first updates that leave the actor alone.", within=_COUNTS)
    freeze_critic: int = option(
        0, "For qcritic, the number of first updates that leave the critic alone.", within=_COUNTS)

    optimizer: str = option("adam", "The optimiser.", choices=("adam", "rmsprop"))
    learning_rate: float = option(2e-3, "The learning rate at the start.", within=(0, 10**6))
    optimizer_epsilon: float = option(
        1e-5, "The optimiser's epsilon, which is added outside the square root.", within=(0, 1))
    max_gradient_norm: float = option(
        1.0, "The norm to which the gradient is clipped. 0 turns clipping off.", within=(0, 10**6))
    anneal_steps: int = option(
        0, "The steps over which the learning rate and the entropy weights fall linearly. 0 keeps"
        " them constant.", within=_COUNTS)
    cool_down: float = option(
        0.0, "When `minutes` is the only limit, anneal over this last share of that time instead."
        " 0 turns that off.", within=(0, 1))
    anneal_to: float = option(
        0.1, "The share of their first values at which annealing ends.", within=(0, 1))

    log_steps: int = option(4096, "The steps between rows of metrics.", within=(1, _COUNTS[1]))
    checkpoint_steps: int = option(50_000, "The steps between checkpoints.", within=(1, _COUNTS[1]))
    eval_steps: int = option(
        0, "The steps between evaluations during training. With 0 they come at 4,096 steps and"
        " whenever the count has doubled. There is also one at the start and one at the end.",
        within=_COUNTS)
    eval_episodes: int = option(
        8, "The number of episodes in each evaluation during training.", within=(1, 4096))
    eval_seconds: float = option(
        20.0, "The least seconds between evaluations that draw a clip for TensorBoard. 0 draws"
        " none, and without `eval_steps` it turns evaluation off.", within=(0, 10**9))
    keep_checkpoints: int = option(
        3, "The number of latest checkpoints to keep, beside the best one.", within=(1, 10**6))
    # fmt: on

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.network in _READ_LAYERS and not (self.screen_layers and self.minimap_layers):
            raise UserError(
                f"{self.network} needs at least one of screen_layers and of minimap_layers"
            )
        if self.network == "units" and self.screen_layers:
            raise UserError("the units network reads no screen layers: leave screen_layers empty")
        if self.burn_in >= self.rollout:
            raise UserError(f"burn_in must be below rollout, which is {self.rollout}")

    def withheld_at(self, steps: int) -> tuple[str, ...]:
        return self.late_functions if steps < self.late_steps else ()

    def exploration_at(self, steps: int) -> float:
        left = max(0.0, 1 - steps / self.exploration_steps) if self.exploration_steps else 0.0
        return 1 + (self.exploration - 1) * left

    def annealing_at(self, steps: int, seconds: float) -> float:
        """It ignores the limit on steps, so a run that is extended equals a longer one."""
        if self.cool_down and self.minutes and not self.steps:
            done = 1 - (1 - seconds / (60 * self.minutes)) / self.cool_down
        else:
            done = steps / self.anneal_steps if self.anneal_steps else 0.0
        return 1 - min(max(done, 0.0), 1.0) * (1 - self.anneal_to)

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    def to_toml(self) -> str:
        values = {"format_version": FORMAT_VERSION, **self.to_dict()}
        del values["scenario_text"]
        if self.scenario_text:  # with its map's name, so that an edit of `map` sets it aside
            values |= {"scenario_of": self.map, "scenario_text": self.scenario_text}
        return tomli_w.dumps(values, multiline_strings=True)


def resolve(*layers: Mapping[str, Any]) -> Config:
    """Lay checked settings over the preset of the map, network and algorithm that they name."""
    chosen = merge(*layers)
    if "map" not in chosen:
        raise UserError(NO_MAP)
    traits = {name: chosen[name] for name in TRAITS if name in chosen}
    place = map_of(chosen)
    traits.setdefault("preset", _default_preset(place, chosen))
    base = preset(place.game_map, **traits)
    held = {"map": place.map, "scenario_text": place.scenario_text}
    return override(base, _giving_way(base, chosen), *layers, held)


def _default_preset(place: EnvConfig, chosen: Mapping[str, Any]) -> str:
    """The general settings were found with candidate clicks, on the simulator's maps."""
    network, pointer = chosen.get("network", "units"), chosen.get("pointer", "spots")
    fits = place.is_simulated_map and (network, pointer) == ("units", "spots")
    return "general" if fits else "tuned"


def _giving_way(base: Config, chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Changes to a preset, so that it does not undo what the user chose."""
    changes = {"minibatches": min(base.minibatches, chosen.get("envs", base.envs))}
    if "all" not in chosen.get("functions", ["all"]):
        changes["deal_functions"] = False
    if "reward_scale" in chosen:
        changes["normalize_rewards"] = False
    if not chosen.get("normalize_rewards", "reward_scale" not in chosen):
        changes["advantage_floor"] = 0.0  # a floor suits only rewards of a known size
    if "function_entropy" in chosen:
        changes["exploration_steps"] = 0
    if "anneal_steps" in chosen:
        changes["cool_down"] = 0.0
    return changes


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. One that names a map sets aside the scenario of those before it."""
    values: dict[str, Any] = {}
    for layer in layers:
        if "steps" in layer or "minutes" in layer:  # so that `--minutes 5` runs for five
            values |= {"steps": 0, "minutes": 0.0}
        if "map" in layer:
            values["scenario_text"] = ""
        values |= layer
    return values


def override(config: Config, *layers: Mapping[str, Any]) -> Config:
    return Config(**merge(vars(config), *layers))


def map_of(settings: Mapping[str, Any]) -> EnvConfig:
    """The map that settings name, with its scenario read, on the back end that has every map."""
    text = settings.get("scenario_text", "")
    return EnvConfig(map=settings["map"], scenario_text=text, env="sc2")


def preset(
    game_map: str | Scenario,
    network: str = "",
    algo: str = "",
    recurrent: bool = False,
    env: str = Config.env,
    pointer: str = "",
    preset: str = "tuned",
) -> Config:
    """The tables of a file of presets that apply, in the order that its first lines give."""
    if isinstance(game_map, str):
        place = map_of({"map": game_map})
    else:
        place = map_of({"map": game_map.name + SUFFIX, "scenario_text": game_map.text})
    overlay = {} if preset == "tuned" else read_preset(f"{preset}.toml")
    network = network or overlay.get("network", Config.network)
    reads_units = network not in _READ_LAYERS
    pointer = pointer or ("spots" if place.is_simulated_map and network == "units" else "bumps")
    file = "candidates.toml" if reads_units and pointer == "spots" else "any_pixel.toml"
    tables = read_preset(file)
    family = ["units"] if reads_units else ["layers", network]
    about_map = _declared_by(place) if overlay else ["scenario" if place.scenario else place.map]
    algo = algo or (_applying(tables, about_map) | overlay).get("algo", Config.algo)
    traits = [*family, *["with_memory"] * recurrent, algo, *about_map, env]
    values = read_options(Config, _applying(tables, traits) | _applying(overlay, traits), file)
    if reads_units and network != "units":  # the user's own, which is most often small
        values["threads"] = 1
    if place.scenario and not overlay:
        values |= settings_for(place.scenario, reads_units)
    values |= {"map": place.map, "scenario_text": place.scenario_text}
    values |= {"algo": algo, "network": network}
    return Config(preset=preset, recurrent=recurrent, env=env, **values)


def read_preset(file: str) -> dict[str, Any]:
    return tomllib.loads((_PRESETS / file).read_text("utf-8"))


def _declared_by(place: EnvConfig) -> list[str]:
    """The tables that apply to a map by what it declares, whatever its name."""
    if scenario := place.scenario:
        has = {"enemies": scenario.has_enemies, "hidden": explores(scenario), "fog": scenario.fog}
        has["economy"] = is_an_economy(scenario)
    elif game := next((game for game in MAPS if game.name == place.map), None):
        has = {"enemies": game.enemies, "hidden": game.fog, "fog": game.fog}
        has["economy"] = game.economy
    else:
        has = {"enemies": True, "hidden": True, "fog": True}  # as the game's melee maps have
    return [trait for trait, is_declared in has.items() if is_declared]


def _applying(table: Mapping[str, Any], traits: list[str]) -> dict[str, Any]:
    values = {name: value for name, value in table.items() if not isinstance(value, dict)}
    for trait in traits:
        if trait in table:
            values |= _applying(table[trait], traits)
    return values


def read_config_file(path: Path) -> dict[str, Any]:
    """The checked settings of a TOML file."""
    try:
        raw = parse_toml(read_text(path, "config"), str(path))
    except ValueError as cause:
        raise UserError(str(cause)) from None
    if "units" in raw:
        raise UserError(f"{path} is a scenario, and not a file of settings: give it to --map")
    if raw.pop("scenario_of", raw.get("map")) != raw.get("map"):
        raw.pop("scenario_text", None)
    version = FORMAT_VERSION
    for key in [key for key in raw if key.lower() == "format_version"]:
        if (version := raw.pop(key)) not in range(1, FORMAT_VERSION + 1):
            raise UserError(
                f"{path} has format_version {version!r}, and this version of sc2a2c reads"
                f" up to {FORMAT_VERSION}: upgrade sc2a2c"
            )
    return implied_by(version) | read_stored_settings(raw, path)


def implied_by(version: int) -> dict[str, Any]:
    """The settings that a format lacked, and whose defaults are not what it did."""
    implied: dict[str, Any] = {"advantage_floor": 0.0} if version < 6 else {}
    implied |= {"function_barrier": 0.0} if version < 5 else {}
    implied |= {"preset": "tuned"} if version < 4 else {}
    return implied | ({"pointer": "bumps"} if version == 1 else {})


def read_stored_settings(raw: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """The checked settings of a file, which cannot ask for code to be imported."""
    settings = read_options(Config, raw, str(path))
    for name in ("network", "algo"):
        if ":" in settings.get(name, ""):
            raise UserError(
                f"{path} names code, which is never imported because a file asks: remove `{name}`"
                f" from it, and add --{name} {settings[name][:200]} to the command"
            )
    return settings
