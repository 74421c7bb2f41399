import numpy as np
import pytest
import torch

from sc2a2c.agents.baselines.scripted.team import NearestFirst
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.arena.sources import DrawnSource
from sc2a2c.envs.interface import Observation
from sc2a2c.envs.smac.maps import find_fight
from sc2a2c.envs.smac.spec import team_spec
from sc2a2c.envs.team import FIRST_TARGET
from sc2a2c.networks.base import features_of, with_features
from sc2a2c.networks.per_unit.network import PerUnitNetwork


def policy_on(name, **settings):
    torch.manual_seed(0)
    fight = find_fight(name)
    network = PerUnitNetwork(team_spec(fight), 8, **settings).requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(0, 0.3)
    return Policy(network, torch.device("cpu")), Arena(
        DrawnSource(fight) if fight.draw else fight.scenario, network.spec, 3
    )


def in_a_fight(env, steps=9):
    observation, script = env.reset(0), NearestFirst(env.spec)
    for _ in range(steps):
        env.step(script.act(observation, np.zeros(3)))
    return Observation(*map(np.copy, observation))


def output_for(policy, observation):
    state = policy.initial_state(3)
    return policy(*policy.observe(observation, np.ones(3, bool), state), state)[1]


def test_one_set_of_weights_fits_every_map():
    shapes = [
        {name: weights.shape for name, weights in policy_on(name)[0].network.state_dict().items()}
        for name in ("2m_vs_1z", "MMM2", "2c_vs_64zg", "protoss_20_vs_23")
    ]
    assert all(other == shapes[0] for other in shapes)


def test_a_unit_acts_on_its_own_observation_and_only_the_critic_sees_the_state():
    policy, env = policy_on("MMM2")
    seen = in_a_fight(env)
    before = output_for(policy, seen)
    seen.state[:] *= 0.5
    seen.clock[:] = 0.9
    blind = output_for(policy, seen)
    assert torch.equal(blind.function_logits, before.function_logits)
    assert (blind.value != before.value).all()
    seen.units[:, 1:, 4:] *= 0.5
    others = output_for(policy, seen).function_logits
    assert torch.equal(others[:, :, 0], before.function_logits[:, :, 0])
    assert not torch.equal(others[:, :, 1], before.function_logits[:, :, 1])


@pytest.mark.parametrize("name", ["MMM2", "2s3z", "protoss_5_vs_5"])
def test_a_row_describes_the_unit_that_its_action_targets(name):
    policy, env = policy_on(name)
    seen, members = in_a_fight(env), env.seats[0].battles.members
    features = policy.network.extract_features(seen, np.ones(3, bool), policy.initial_state(3))
    actors, allies, checked = features.actors, env.spec.team.allies.size, set()
    for game, agent, rows, actions in zip(
        features.games, actors.numbers, actors.rows, actors.actions, strict=True
    ):
        unit = members[game, agent]
        assert (actions > 0).any() == seen.available[game, agent, FIRST_TARGET:].any()
        for row, action in zip(rows[actions > 0], actions[actions > 0], strict=True):
            other = members[game, action - FIRST_TARGET + (0 if unit["heals"] else allies)]
            offset = np.array([other["x"] - unit["x"], other["y"] - unit["y"]])
            assert seen.available[game, agent, action]
            assert row[2:4] * max(4 * (row[4] + 1), 0.1) == pytest.approx(offset, abs=1e-3)
            assert (5 * (row[9] + 1.5)) ** 2 == pytest.approx(
                other["life"] + other["shield"], abs=0.01
            )
            checked.add(bool(unit["heals"]))
    assert checked == ({False, True} if name == "MMM2" else {False})


@pytest.mark.parametrize("recurrent", [False, True])
def test_learning_reads_a_rollout_as_acting_did_with_or_without_the_kept_features(recurrent):
    policy, env = policy_on("3m", recurrent=recurrent)
    collector = Collector(env, policy, 0, 40, keep_log_probs=True)
    collector.collect()
    rollout = collector.collect()
    assert rollout.starts.any() and (rollout.action.function < 0).any()
    for observation in (rollout.observation, Observation(*rollout.observation)):
        distribution, output, _ = policy(observation, rollout.starts, rollout.state)
        torch.testing.assert_close(
            distribution.log_prob(rollout.action, per_head=True), rollout.log_probs
        )
        torch.testing.assert_close(output.value, rollout.values)

    features = features_of(rollout.observation).take(
        np.arange(120).reshape(40, 3)[:, [2, 0]].ravel()
    )
    some = with_features(Observation(*(part[:, [2, 0]] for part in rollout.observation)), features)
    state = tuple(part[[2, 0]] for part in rollout.state)
    value = policy(some, rollout.starts[:, [2, 0]], state)[1].value
    torch.testing.assert_close(value, rollout.values[:, [2, 0]])
