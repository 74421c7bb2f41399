"""The simulator's maps for Gymnasium. Importing this registers `sc2a2c/<Map>-v0`."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from sc2a2c.config.options import read_options
from sc2a2c.config.schema import MAP_NAMES, Config, preset
from sc2a2c.envs.interface import Action, Observation, Step
from sc2a2c.envs.server.game import Game
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.sim.units.kinds import SECOND
from sc2a2c.envs.spec import MAX_UNITS, SPATIAL_ARGUMENTS, EnvSpec, point_to_index
from sc2a2c.envs.tables import FUNCTION_IDS, make_spec
from sc2a2c.rendering.painter import Painter
from sc2a2c.rendering.storyboard import storyboard_of_frames
from sc2a2c.replays.simulation import SimFrameRecorder

_PICTURE_WIDTH = 640
_FOG_SIZE = 64
_LARGEST = 2**24  # of any number in an observation

Arrays = dict[str, np.ndarray]


class _Games:
    """What the single and the vector environment share. Every array has an axis of games."""

    def __init__(
        self,
        map_name: str,
        count: int,
        *,
        res: int = 32,
        step_loops: int = 8,
        functions: Sequence[str] | None = None,
        screen_layers: Sequence[str] = (),
        minimap_layers: Sequence[str] = (),
        max_units: int = MAX_UNITS,
        randomize: bool = False,
    ) -> None:
        given = {
            "res": res,
            "step_loops": step_loops,
            "functions": functions or preset(map_name, pointer="bumps").functions,
        }
        given |= {"screen_layers": screen_layers, "minimap_layers": minimap_layers}
        checked = read_options(Config, given)
        if not 0 <= max_units <= MAX_UNITS:
            raise ValueError(f"max_units must be from 0 to {MAX_UNITS}, not {max_units}")
        if "all" in checked["functions"]:
            checked["functions"] = FUNCTION_IDS
        spec = make_spec(resolution=checked.pop("res"), unit_list=max_units > 0, **checked)
        self.sim, self._max_units = SimEnv(map_name, spec, count, randomize=randomize), max_units
        self.latest = self.sim.reset(0)
        self.action_space = spaces.MultiDiscrete([len(spec.function_ids), *_argument_sizes(spec)])
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            {name: _box(name, array[0]) for name, array in self.arrays(self.latest).items()}
        )
        self._twin: Game | None = None

    def reset(self, seed: int | None, random: np.random.Generator) -> Arrays:
        self.latest = self.sim.reset(int(random.integers(2**32)) if seed is None else seed)
        return self.arrays(self.latest)

    def step(self, actions: np.ndarray) -> Step:
        spec, shape = self.sim.spec, (self.sim.count, len(self.action_space.nvec))
        if actions.shape != shape:
            raise ValueError(f"an action has {shape[1]} numbers, for each of {shape[0]} games")
        columns = iter(actions.T)
        functions, arguments = next(columns), np.full((len(actions), len(spec.argument_sizes)), -1)
        for argument in spec.used_arguments:
            values = next(columns)
            if argument in SPATIAL_ARGUMENTS:
                values = point_to_index(values, next(columns), spec.resolution)
            arguments[:, argument] = values
        return self.sim.step(Action(functions, arguments))

    def arrays(self, observation: Observation[np.ndarray]) -> Arrays:
        parts = observation._asdict() | {
            "units": observation.units[:, : self._max_units],
            "unit_count": observation.unit_count.clip(max=self._max_units)[:, None],
            "available": observation.available.astype(np.int8),
            "clock": observation.clock[:, None],
        }
        return {name: array.copy() for name, array in parts.items() if array.size}

    def masks(self) -> np.ndarray:
        widths = ((0, 0), (0, self.action_space.nvec[1:].sum()))
        return np.pad(self.latest.available, widths, constant_values=True)

    def picture(self, world: Any) -> np.ndarray:
        name = self.sim.map.name
        self._twin = self._twin or Game(name, 0, 1, _FOG_SIZE)
        self._twin.become(world)
        (frame_recorder := SimFrameRecorder(self._twin)).add_frame()
        board = storyboard_of_frames(
            frame_recorder.finish(), name, "simulator", self.sim.spec.step_loops
        )
        seconds = int(world["loop"]) / SECOND
        board.scenes[0] = board.scenes[0]._replace(score=int(world["score"]), seconds=seconds)
        return np.array(Painter(board, _PICTURE_WIDTH).paint(0))


class MiniGameEnv(gymnasium.Env[Arrays, np.ndarray]):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 8}  # type: ignore[misc]

    def __init__(self, map_name: str, render_mode: str | None = None, **settings: Any) -> None:
        self._games, self.render_mode = _Games(map_name, 1, **settings), render_mode
        self.function_names = self._games.sim.spec.function_names
        self._ended_in: Any = None
        self.action_space = self._games.action_space
        self.observation_space = self._games.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        self._ended_in = None
        return _row(self._games.reset(seed, self.np_random), 0), {"score": 0}

    def step(self, action: np.ndarray) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        before = self._games.sim.worlds.copy() if self.render_mode else None
        step = self._games.step(np.asarray(action)[None])
        self._ended_in = before if step.done[0] else None  # the simulator has restarted already
        seen = self._games.arrays(step.final_observation if step.done[0] else step.observation)
        ending = bool(step.terminated[0]), bool(step.truncated[0])
        return _row(seen, 0), float(step.reward[0]), *ending, {"score": int(step.score[0])}

    def action_masks(self) -> np.ndarray:
        """The masks of all the action's parts, end to end, as MaskablePPO takes them."""
        return self._games.masks()[0]

    def render(self) -> Any:
        worlds = self._games.sim.worlds if self._ended_in is None else self._ended_in
        return self._games.picture(worlds[0]) if self.render_mode else None


class MiniGameVectorEnv(gymnasium.vector.VectorEnv[Arrays, np.ndarray, np.ndarray]):
    """All the games are stepped in one compiled call."""

    metadata: ClassVar[dict[str, Any]] = MiniGameEnv.metadata | {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.SAME_STEP
    }

    def __init__(
        self, map_name: str, num_envs: int = 1, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._games, self.num_envs = _Games(map_name, num_envs, **settings), num_envs
        self.render_mode, self.function_names = render_mode, self._games.sim.spec.function_names
        self.single_action_space = self._games.action_space
        self.single_observation_space = self._games.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        return self._games.reset(seed, self.np_random), {}

    def step(self, actions: np.ndarray) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, dict]:
        step = self._games.step(np.asarray(actions))
        info: dict[str, Any] = {"score": step.score.copy(), "_score": np.ones(self.num_envs, bool)}
        if step.done.any():
            final = self._games.arrays(step.final_observation)
            for game in np.flatnonzero(step.done).tolist():
                ending = {"final_obs": _row(final, game), "final_info": {"score": step.score[game]}}
                info = self._add_info(info, ending, game)
        flags = step.terminated.copy(), step.truncated.copy()
        return self._games.arrays(step.observation), step.reward.astype(float), *flags, info

    def action_masks(self) -> np.ndarray:
        return self._games.masks()

    def render(self) -> Any:
        games = self._games
        return tuple(map(games.picture, games.sim.worlds)) if self.render_mode else None


def _argument_sizes(spec: EnvSpec) -> list[int]:
    """A point is two numbers, x and y."""
    sizes = []
    for argument in spec.used_arguments:
        is_point = argument in SPATIAL_ARGUMENTS
        sizes += [spec.resolution] * 2 if is_point else [spec.argument_sizes[argument]]
    return sizes


def _box(name: str, like: np.ndarray) -> spaces.Space[Any]:
    if name == "available":
        return spaces.MultiBinary(len(like))
    high = np.iinfo(np.int16).max if like.dtype == np.int16 else _LARGEST
    return spaces.Box(-high, high, like.shape, like.dtype.type)


def _row(arrays: Arrays, game: int) -> Arrays:
    return {name: array[game] for name, array in arrays.items()}


for _name in MAP_NAMES:
    gymnasium.register(
        f"sc2a2c/{_name}-v0",
        entry_point=f"{__name__}:MiniGameEnv",
        vector_entry_point=f"{__name__}:MiniGameVectorEnv",
        kwargs={"map_name": _name},
    )
