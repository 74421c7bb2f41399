"""What both forms of the `units` network share: the way from a summary to the heads."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from sc2a2c.envs.interface import Observation
from sc2a2c.envs.spec import SPATIAL_ARGUMENTS, UNIT
from sc2a2c.networks.base import Network, Output, State
from sc2a2c.networks.critic import ActionCritic, Places
from sc2a2c.networks.heads import estimate_value, flat_heads, near_zero
from sc2a2c.networks.recurrent import FlatLSTM

SpatialHeads = Callable[[], nn.ModuleDict]


class EntityNetwork(Network):
    """Arguments depend on the function. M is T * B."""

    sees_clock = True

    def _flatten(self, observation: Observation[Tensor]) -> Observation[Tensor]:
        """`[T, B]` -> `[M]`, with the spec's unit features, by name, where `UNIT` has them."""
        flat, columns = (
            Observation(*(part.flatten(0, 1) for part in observation)),
            self.spec.unit_columns,
        )
        if columns == list(range(len(columns))):
            return flat
        units = flat.units.new_zeros(*flat.units.shape[:2], len(UNIT))
        units[..., columns] = flat.units
        return flat._replace(units=units)

    def _add_heads(
        self,
        trunk: Callable[[int, int], nn.Linear],
        wide: int,
        spatial: SpatialHeads,
        spatial_values: SpatialHeads | None,
        recurrent: bool,
    ) -> None:
        """Call it last. A stored optimiser state follows the order in which layers are added."""
        functions = len(self.spec.function_ids)
        self.last_function = nn.Embedding(1 + functions, wide)
        self.trunk = trunk(wide, wide)
        self.function = near_zero(nn.Linear(wide, functions))
        self.value = nn.Sequential(nn.Linear(wide, wide), nn.ReLU(), nn.Linear(wide, 1))
        self.chosen_function = nn.Embedding(functions, wide)
        for embedding in (self.last_function, self.chosen_function):
            nn.init.normal_(embedding.weight, std=0.3)
        self.flat = flat_heads(self.spec, wide)
        self.spatial = spatial()
        self.memory = FlatLSTM(wide) if recurrent else None
        self.critic = ActionCritic(self.spec, wide, spatial_values) if spatial_values else None

    def initial_state(self, count: int) -> State:
        return self.memory.initial_state(count) if self.memory else ()

    def _read_heads(
        self, summary: Tensor, places: Places, starts: Tensor, state: State
    ) -> tuple[Output, State]:
        """From `summary[M, wide]` and `starts[T, B]`."""
        if self.memory:
            recalled, state = self.memory(summary, starts, state)
            summary = summary + recalled
        hidden = self.trunk(summary).relu()

        def argument_logits(argument: int, rows: Tensor, functions: Tensor) -> Tensor:
            name = self.spec.argument_names[argument]
            context = hidden.index_select(0, rows) + self.chosen_function(functions)
            if argument in SPATIAL_ARGUMENTS:
                return self.spatial[name](context, *places(argument, rows))
            return self.flat[name](context)

        function_logits = self.function(hidden).unflatten(0, starts.shape)
        value = estimate_value(self.value, summary, starts.shape)
        critic = self.critic and partial(self.critic, summary, places, self.value, starts.shape)
        return Output(function_logits, value, argument_logits, critic), state
