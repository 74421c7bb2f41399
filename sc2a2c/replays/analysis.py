"""What a policy makes of a recorded game. T is steps, F the policy's functions."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sc2a2c.agents.algorithms import objective_class
from sc2a2c.agents.experience.returns import discount_rewards
from sc2a2c.agents.policy.distribution import UNUSED, ActionDistribution
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.agents.policy.transfer import upload
from sc2a2c.config.settings import Config
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.sc2.frames import LISTED
from sc2a2c.envs.spec import ARGUMENT, MAX_UNITS, EnvSpec
from sc2a2c.envs.translation import rescale_points
from sc2a2c.errors import UserError
from sc2a2c.replays.file import SORTS, Replay
from sc2a2c.replays.simulation import layers_again
from sc2a2c.replays.team_analysis import judge_team

_CHUNK = 32  # steps in one pass


class Analysis(NamedTuple):
    log_probs: np.ndarray  # [T]: -inf for an action that the policy cannot take
    values: np.ndarray | None  # [T], in the map's own rewards; None for a policy without a critic
    returns: np.ndarray  # [T]: the discounted rewards that followed
    function_names: tuple[str, ...]  # [F]
    function_probs: np.ndarray  # [T, F]
    heat: np.ndarray  # [T, y, x]: where it would click; 0 if it cannot
    heat_on_minimap: np.ndarray  # [T]: otherwise on the screen
    heat_functions: list[str]  # [T]: with which it would click there; empty if it cannot
    taken: list[str]  # [T]: the functions that were called; by units, the commonest action

    def likeliest(self, step: int, count: int) -> list[tuple[str, float]]:
        """The names and probabilities of at most `count` functions, with the one taken."""
        probs = dict(zip(self.function_names, self.function_probs[step].tolist(), strict=True))
        best = sorted(filter(probs.get, probs), key=probs.__getitem__, reverse=True)[:count]
        if self.taken[step] not in best:
            best[count - 1 :] = [self.taken[step]]
        return [(name, probs.get(name, 0.0)) for name in best]


@torch.no_grad()
def analyse(replay: Replay, policy: Policy, config: Config, can_simulate: bool) -> Analysis:
    """`can_simulate` says that the simulator still plays this episode as it was recorded."""
    scale, per_step = config.objective.reward_scale, config.objective.discount
    discount = per_step ** (replay.header.step_loops / policy.network.spec.step_loops)  # per time
    judge = _judge_units if replay.header.by_units else _judge_calls
    values, choices = judge(replay, policy, can_simulate)
    has_critic = objective_class(config.run.algo).has_critic and scale > 0
    return Analysis(
        values=values / (scale * policy.reward_scale) if has_critic else None,
        returns=discount_rewards(replay.rewards[None].copy(), [len(values)], discount)[0].numpy(),
        taken=[max(names, key=names.count, default="") for names in replay.action_names],
        **choices,
    )


def _judge_units(
    replay: Replay, policy: Policy, can_simulate: bool
) -> tuple[np.ndarray, dict[str, Any]]:
    if not can_simulate:
        raise UserError(
            "the simulator no longer plays this episode as it was recorded, so what its units"
            " observed is not known: leave out --agent"
        )
    log_probs, values, shares = judge_team(replay, policy)
    return values, {
        "log_probs": log_probs,
        "function_names": SORTS,
        "function_probs": shares,
        "heat": np.zeros((len(values), 1, 1)),
        "heat_on_minimap": np.zeros(len(values), np.bool_),
        "heat_functions": [""] * len(values),
    }


def _judge_calls(
    replay: Replay, policy: Policy, can_simulate: bool
) -> tuple[np.ndarray, dict[str, Any]]:
    """The values `[T]`, and the fields of an `Analysis` that are about the choices."""
    spec, steps, device = policy.network.spec, len(replay.rewards), policy.device
    actions, is_known = _in_terms_of(spec, replay)
    observations = _observations(replay, spec, actions, can_simulate)
    is_known &= observations.available[np.arange(steps), actions[:, 0]]
    state, parts = policy.initial_state(1), []
    for first in range(0, steps, _CHUNK):
        *seen, taken, starts = (
            upload(np.ascontiguousarray(part[first : first + _CHUNK, None]), device)
            for part in (*observations, actions, np.arange(steps) == 0)
        )
        distribution, output, state = policy(Observation(*seen), starts, state)
        action = Action(taken[..., None, 0], taken[..., None, 1:])
        probs = distribution.function.by_value(distribution.function.probs)
        heat = _heat(distribution, probs, action.function.flatten(), spec)
        parts.append((distribution.log_prob(action)[:, 0], output.value[:, 0], probs, *heat))
    log_probs, values, function_probs, heat_maps, on_minimap, clicking = (
        torch.cat(part).cpu().numpy() for part in zip(*parts, strict=True)
    )
    return values, {
        "log_probs": np.where(is_known, log_probs, -np.inf),
        "function_names": spec.function_names,
        "function_probs": function_probs,
        "heat": heat_maps.reshape(steps, spec.resolution, spec.resolution),
        "heat_on_minimap": on_minimap,
        "heat_functions": [spec.function_names[f] if f else "" for f in clicking],
    }


def _in_terms_of(spec: EnvSpec, replay: Replay) -> tuple[np.ndarray, np.ndarray]:
    """Actions `[T, 1 + K]` at the spec's resolution, with no_op where it lacks the function."""
    actions = replay.actions.astype(np.int64)
    is_known = np.isin(actions[:, 0], spec.function_ids)
    actions[:, 0] = np.searchsorted(spec.function_ids, actions[:, 0])
    actions[:, 1:] = rescale_points(actions[:, 1:], replay.header.resolution, spec.resolution)
    actions[~is_known] = [0, *[UNUSED] * len(ARGUMENT)]
    return actions, is_known


def _observations(
    replay: Replay, spec: EnvSpec, actions: np.ndarray, can_simulate: bool
) -> Observation[np.ndarray]:
    """`[T]` of them."""
    frames = replay.frames
    lists = [
        units[units[:, LISTED] > 0][:MAX_UNITS, spec.unit_columns]
        for units in frames.unit_lists()[:-1]
    ]
    counts = np.array([len(units) for units in lists], np.int32)
    units = np.stack([np.pad(u, ((0, max(1, counts.max()) - len(u)), (0, 0))) for u in lists])
    last_action = np.concatenate([np.full_like(actions[:1], -1), actions[:-1]])
    available = frames.available[:-1, list(spec.function_ids)]
    rest = frames.player[:-1], available, frames.camera[:-1], replay.clock, last_action
    return Observation(*_layers(replay, spec, can_simulate), units, counts, *rest)


def _layers(replay: Replay, spec: EnvSpec, can_simulate: bool) -> tuple[np.ndarray, np.ndarray]:
    header = replay.header
    screen, minimap = (
        [one.name for one in kind] for kind in (spec.screen_layers, spec.minimap_layers)
    )
    is_kept = all(name in header.screen_layers for name in screen) and all(
        name in header.minimap_layers for name in minimap
    )
    if is_kept and (spec.resolution == header.resolution or not screen + minimap):
        return (
            replay.screen[:, [header.screen_layers.index(name) for name in screen]],
            replay.minimap[:, [header.minimap_layers.index(name) for name in minimap]],
        )
    if can_simulate:
        return layers_again(replay, spec)
    raise UserError(
        "this agent reads feature layers that the replay does not hold, and the simulator cannot"
        " draw them again: give an agent that reads the unit list alone, or the one that played"
    )


def _heat(
    distribution: ActionDistribution, probs: Tensor, taken: Tensor, spec: EnvSpec
) -> tuple[Tensor, Tensor, Tensor]:
    """Where the function taken would click, or else the likeliest function that clicks.

    Returns the probabilities `[T, pixels]`, `[T]` whether they are the minimap's, and that
    function `[T]`, which is 0 where there is none.
    """
    uses = torch.tensor(spec.uses, device=probs.device)
    points = uses[:, ARGUMENT.screen] | uses[:, ARGUMENT.minimap]
    probability, likeliest = (probs * points).max(-1)
    function = torch.where(points[taken], taken, likeliest)
    action = Action(function[:, None, None], torch.where(uses[function], 0, UNUSED)[:, None, None])
    heat = probs.new_zeros(len(probs), spec.resolution**2)
    for choice in distribution.choices(action):
        if choice.head in (1 + ARGUMENT.screen, 1 + ARGUMENT.minimap):
            is_used = uses[function[choice.rows], choice.head - 1, None]
            heat[choice.rows] += choice.options.by_value(choice.options.probs) * is_used
    can_click = probability > 0
    on_minimap = uses[function, ARGUMENT.minimap] & can_click
    return heat * can_click[:, None], on_minimap, function * can_click
