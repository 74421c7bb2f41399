"""Converts between our function calls and the protocol's `Action` messages, both ways."""

from collections.abc import Sequence
from typing import Any

from sc2a2c.envs.sc2.protocol import actions, api, features
from sc2a2c.envs.spec import ARGUMENT, SPATIAL_ARGUMENTS, index_to_point, point_to_index


def write_action(function_id: int, arguments: Sequence[int], resolution: int) -> Any:
    """`arguments[K]` must be in range where the function takes them: pysc2's check is faulty."""
    function, message = actions.FUNCTIONS[function_id], api.Action()
    values: dict[str, Any] = {"ability_id": function.ability_id} if function.ability_id else {}
    for kind in function.args:
        value = arguments[kind.id]
        is_point = kind.id in SPATIAL_ARGUMENTS
        values[kind.name] = kind.fn(index_to_point(value, resolution) if is_point else [value])
    function.function_type(action=message, action_space=actions.ActionSpace.FEATURES, **values)
    return message


class CallReader:
    def __init__(self, screen: Sequence[int], minimap: Sequence[int]) -> None:
        """Each is a number of columns, and of rows."""
        self._screen, self._minimap = screen, minimap
        dimensions = features.Dimensions(screen=1, minimap=1)  # reading makes no use of them
        self._features = features.Features(features.AgentInterfaceFormat(dimensions))

    def read(self, message: Any) -> tuple[int, list[int]] | None:
        """The pysc2 function id and `arguments[K]`; None for a malformed or out-of-range call."""
        try:
            call = self._features.reverse_action(message)
        except (ValueError, IndexError):
            return None
        arguments = [-1] * len(ARGUMENT)
        for kind, values in zip(actions.FUNCTIONS[call.function].args, call.arguments, strict=True):
            size = self._minimap if kind.id == ARGUMENT.minimap else self._screen
            is_point = kind.id in SPATIAL_ARGUMENTS
            limits = zip(values, size if is_point else kind.sizes, strict=True)
            if not all(0 <= value < limit for value, limit in limits):
                return None
            first, last = int(values[0]), int(values[-1])
            arguments[kind.id] = point_to_index(first, last, size[0]) if is_point else first
        return int(call.function), arguments
