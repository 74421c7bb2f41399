"""The settings of a training run: a map's preset, then a config file, then flags."""

import codecs
import dataclasses
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w

from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.config.options import option, read_options
from sc2a2c.envs.balance import BALANCES, DEFAULT_BALANCE
from sc2a2c.envs.sc2.match import DIFFICULTIES, MAP_SUFFIX, PYSC2_MAPS, RACES
from sc2a2c.envs.sim.maps import MAPS
from sc2a2c.envs.tables import FUNCTION_IDS, MINIMAP_LAYERS, SCREEN_LAYERS
from sc2a2c.errors import UserError

FORMAT_VERSION = 3
MAX_CONFIG_BYTES = 2**18
MAP_NAMES = tuple(game.name for game in MAPS)
NO_MAP = f"say which map, with --map. The choices are {', '.join(MAP_NAMES)}."
ENVS = ("sim", "sc2")
NETWORKS = ("units", "fullyconv", "atari")
POINTERS = ("bumps", "spots")
DEVICES = ("auto", "cpu", "cuda")
SEEDS = (0, 2**32 - 1)
RESOLUTIONS = (8, 256)
THREADS = (0, 1024)
_PRESETS = resources.files(__package__) / "presets"
_READ_LAYERS = ("fullyconv", "atari")
_COUNTS = (0, 10**15)
_NO_NAMES: tuple[str, ...] = ()


# fmt: off
@dataclasses.dataclass(frozen=True, kw_only=True)
class EnvConfig:
    """The environment: the settings that training and evaluation share."""

    map: str = option(
        "", f"The map to play; with --env sc2, also any that pysc2 knows, or a {MAP_SUFFIX} file.",
        choices=(*MAP_NAMES, *PYSC2_MAPS), file_suffix=MAP_SUFFIX)
    scenario_text: str = option("", "The scenario file's contents, as they were.", recorded=True)
    env: str = option("sim", "The back end: the simulator, or the game.", choices=ENVS)
    randomize: bool = option(False, "Redraw the simulator's guessed constants for each episode.")
    balance: str = option(
        DEFAULT_BALANCE, "The version of the game whose costs and supply the agent plays with.",
        choices=BALANCES)
    race: str = option("terran", "sc2: the agent's race, on a melee map.", choices=RACES)
    opponent: str = option(
        "auto", "sc2: the bot's race; auto is random on pysc2's melee maps, and no bot on others.",
        choices=("auto", *RACES))
    difficulty: str = option("very_easy", "sc2: the bot's difficulty.", choices=DIFFICULTIES)
    game_timeout: float = option(
        60.0, "sc2: seconds without an answer before a game is replaced.", within=(0.1, 10**5))

    def __post_init__(self) -> None:
        if self.env == "sim" and self.map and self.map not in MAP_NAMES:
            raise UserError(
                f"the simulator does not have {self.map}: add --env sc2, or choose one of"
                f" {', '.join(MAP_NAMES)}"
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
    def scenario(self) -> None:
        return None

    @property
    def is_simulated_map(self) -> bool:
        """Whether the simulator has the map, whichever back end plays it."""
        return self.map in MAP_NAMES

    @property
    def game_map(self) -> str:
        """What `SimEnv` and `find_map` take."""
        return self.map


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(EnvConfig):
    algo: str = option(
        "a2c", "The learning algorithm, or module:Class for your own.",
        choices=ALGORITHMS, importable=True)
    network: str = option(
        "units", "The network, or module:Class for your own, which is recorded as custom.",
        choices=(*NETWORKS, "custom"), importable=True)
    reward: str = option(
        "", "Learn from your own reward function, as module:function. Scores stay the map's.")
    algo_class: str = option("", "The name of your own algorithm, for the record.", recorded=True)
    network_class: str = option("", "The name of your own network, for the record.", recorded=True)
    recurrent: bool = option(False, "Give the network a memory: an LSTM.")
    steps: int = option(
        0, "Stop after this many steps, over all environments; 0 for no limit.", within=_COUNTS)
    minutes: float = option(
        0.0, "Stop after this much training time; 0 for no limit.", within=(0, 10**7))
    seed: int = option(0, "Seeds the weights, the episodes and the actions.", within=SEEDS)
    device: str = option("auto", "Where the network runs; auto prefers CUDA.", choices=DEVICES)
    threads: int = option(1, "CPU threads; 0 for one a core.", within=THREADS)
    precision: str = option(
        "auto", "Of the network's layers; auto is bfloat16 on a GPU that has it.",
        choices=("auto", "float32", "bfloat16"))
    compile: bool = option(False, "Run the network's encoders through torch.compile.")

    envs: int = option(64, "Parallel environments, on each rank.", within=(1, 16384))
    stagger: bool = option(
        False, "sim: cut each environment's first episode short, to put them out of step.")
    res: int = option(32, "Pixels across the screen and the minimap.", within=RESOLUTIONS)
    step_loops: int = option(8, "Game loops in one agent step.", within=(1, 256))
    functions: tuple[str, ...] = option(
        ("all",), "The pysc2 functions that the agent may call, by name, or all.",
        choices=("all", *FUNCTION_IDS), noun="function")
    late_functions: tuple[str, ...] = option(
        _NO_NAMES, "Functions that are withheld until `late_steps`: a curriculum.",
        choices=FUNCTION_IDS, noun="function")
    late_steps: int = option(0, "The steps of training before those are offered.", within=_COUNTS)
    screen_layers: tuple[str, ...] = option(
        _NO_NAMES, "The screen layers that fullyconv and atari read.",
        choices=SCREEN_LAYERS, noun="screen layer")
    minimap_layers: tuple[str, ...] = option(
        _NO_NAMES, "The minimap layers that the network reads.",
        choices=MINIMAP_LAYERS, noun="minimap layer")
    pointer: str = option(
        "bumps", "How the units network clicks: on one of a list of spots, or on any pixel.",
        choices=POINTERS)
    width: int = option(32, "Features for each unit, in the units network.", within=(1, 1024))
    attention: int = option(0, "Layers in which units read their neighbours.", within=(0, 16))

    rollout: int = option(8, "Steps of each environment in one update.", within=(1, 4096))
    whole_episodes: bool = option(
        False, "Learn from a whole episode of each environment, read `rollout` steps at a time.")
    burn_in: int = option(0, "Steps at a rollout's start that have no weight.", within=(0, 4095))
    epochs: int = option(1, "Passes through each rollout.", within=(1, 1000))
    minibatches: int = option(1, "Gradient steps in each pass.", within=(1, 16384))
    discount: float = option(0.99, "The discount factor, gamma.", within=(0, 1))
    trace_decay: float = option(0.9, "GAE's lambda; 1 for n-step returns.", within=(0, 1))
    reward_scale: float = option(1.0, "Multiplies rewards, never scores.", within=(0, 10**6))
    value_weight: float = option(0.25, "Weight of the value loss.", within=(0, 10**6))
    normalize_advantages: bool = option(True, "Give each update's advantages mean 0, deviation 1.")
    entropy_form: str = option("sampled", "How heads are averaged.", choices=("sampled", "per_use"))
    function_entropy: float = option(0.01, "Weight of the function's entropy.", within=(0, 1000))
    argument_entropy: float = option(0.003, "Weight of each argument's entropy.", within=(0, 1000))
    normalize_entropy: bool = option(False, "Divide each head's entropy by the log of its size.")

    likelihood: str = option("ratio", "ppo: what is clipped.", choices=("ratio", "log"))
    clip: float = option(0.2, "ppo: epsilon for the ratio; 0 for no clip.", within=(0, 1))
    log_clip: float = option(0.0, "ppo: epsilon for the log; 0 for no clip.", within=(0, 1000))
    clip_bounds: str = option(
        "symmetric", "ppo: the ratio's lower bound, 1 - epsilon or 1 / (1 + epsilon).",
        choices=("symmetric", "reciprocal"))
    clip_reduce: str = option(
        "early", "ppo: clip the whole action, or each head.", choices=("early", "late"))
    anneal_clip: bool = option(False, "ppo: epsilon falls with the learning rate.")

    estimator: str = option(
        "all_actions", "qcritic: how the critic trains the actor.",
        choices=("all_actions", "one_action", "one_action_unbiased"))
    critic_target: str = option(
        "expected_sarsa", "qcritic: what the critic predicts.",
        choices=("expected_sarsa", "monte_carlo", "reward"))
    target_rate: float = option(
        0.1, "qcritic: how far the target network follows at each update.", within=(1e-9, 1))
    value_penalty: float = option(
        0.0, "qcritic: weight of the variance of the critic's outputs.", within=(0, 10**6))
    cross_entropy: float = option(
        0.0, "qcritic: weight of the pull toward the critic's softmax.", within=(0, 10**6))
    critic_sharpness: float = option(1.0, "qcritic: tau of that softmax.", within=(0, 10**6))
    detach_critic: bool = option(False, "qcritic: the critic does not train the shared features.")
    freeze_actor: int = option(0, "qcritic: first updates that skip the actor.", within=_COUNTS)
    freeze_critic: int = option(0, "qcritic: first updates that skip the critic.", within=_COUNTS)

    optimizer: str = option("adam", "The optimiser.", choices=("adam", "rmsprop"))
    learning_rate: float = option(2e-3, "The learning rate at the start.", within=(0, 10**6))
    optimizer_epsilon: float = option(1e-5, "Added outside the optimiser's root.", within=(0, 1))
    max_gradient_norm: float = option(1.0, "Clip the gradient; 0 for never.", within=(0, 10**6))
    anneal_steps: int = option(
        0, "Steps over which the learning rate and the entropy weights fall linearly; 0 for never.",
        within=_COUNTS)
    anneal_to: float = option(0.1, "The share of them that is then left.", within=(0, 1))

    log_steps: int = option(4096, "Steps between rows of metrics.", within=(1, _COUNTS[1]))
    checkpoint_steps: int = option(50_000, "Steps between checkpoints.", within=(1, _COUNTS[1]))
    eval_seconds: float = option(
        20.0, "The least time between evaluations in training; 0 for none.", within=(0, 10**9))
    eval_steps: int = option(
        0, "Steps between evaluations in training; 0 for gaps that double.", within=_COUNTS)
    eval_episodes: int = option(8, "Episodes in each of those evaluations.", within=(1, 4096))
    keep_checkpoints: int = option(3, "Checkpoints kept beside the best.", within=(1, 10**6))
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

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    def to_toml(self) -> str:
        return tomli_w.dumps({"format_version": FORMAT_VERSION, **self.to_dict()})


def resolve(*layers: Mapping[str, Any]) -> Config:
    """Lay checked settings over the preset of the map, network and algorithm that they name."""
    chosen = {name: value for layer in layers for name, value in layer.items()}
    if "map" not in chosen:
        raise UserError(NO_MAP)
    names = "network", "algo", "recurrent", "env", "pointer"
    traits = {name: chosen[name] for name in names if name in chosen}
    if "all" in chosen.get("functions", ()):  # many of them need clicks that no candidate gives
        traits.setdefault("pointer", "bumps")
    base = preset(chosen["map"], **traits)
    fitting = {"minibatches": min(base.minibatches, chosen.get("envs", base.envs))}
    return override(base, fitting, *layers)


def override(config: Config, *layers: Mapping[str, Any]) -> Config:
    """A layer that limits steps or minutes replaces both limits: `--minutes 5` runs for five."""
    values = dict(vars(config))
    for layer in layers:
        if "steps" in layer or "minutes" in layer:
            values |= {"steps": 0, "minutes": 0.0}
        values |= layer
    return Config(**values)


def preset(
    map_name: str,
    network: str = Config.network,
    algo: str = "",
    recurrent: bool = False,
    env: str = Config.env,
    pointer: str = "",
) -> Config:
    """The tables of a file of presets that apply, in the order that its first lines give."""
    pointer = pointer or ("spots" if map_name in MAP_NAMES and network == "units" else "bumps")
    has_candidates = pointer == "spots" and network not in _READ_LAYERS
    file = "candidates.toml" if has_candidates else "any_pixel.toml"
    tables = tomllib.loads((_PRESETS / file).read_text("utf-8"))
    family = ["layers", network] if network in _READ_LAYERS else ["units"]
    algo = algo or _applying(tables, [map_name]).get("algo", Config.algo)
    traits = [*family, *["with_memory"] * recurrent, algo, map_name, env]
    values = read_options(Config, _applying(tables, traits), file)
    values["algo"] = algo
    return Config(map=map_name, network=network, recurrent=recurrent, env=env, **values)


def _applying(table: Mapping[str, Any], traits: list[str]) -> dict[str, Any]:
    values = {name: value for name, value in table.items() if not isinstance(value, dict)}
    for trait in traits:
        if trait in table:
            values |= _applying(table[trait], traits)
    return values


def read_config_file(path: Path) -> dict[str, Any]:
    """The checked settings of a TOML file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise UserError(f"cannot read the config file {path}: {error.strerror}") from None
    if len(data) > MAX_CONFIG_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_CONFIG_BYTES // 1024} KiB for a config")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        raw = tomllib.loads(data.decode("utf-16" if is_utf16 else "utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    version = FORMAT_VERSION
    for key in [key for key in raw if key.lower() == "format_version"]:
        if (version := raw.pop(key)) not in range(1, FORMAT_VERSION + 1):
            raise UserError(
                f"{path} has format_version {version!r}, and this version of sc2a2c reads"
                f" up to {FORMAT_VERSION}: upgrade sc2a2c"
            )
    implied = {"pointer": "bumps"} if version == 1 else {}  # the only one that version 1 had
    return implied | read_stored_settings(raw, path)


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
