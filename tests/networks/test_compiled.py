"""Each compiled or NumPy path against the plain torch that it stands in for."""

import numpy as np
import pytest
import torch

from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distribution import ActionDistribution
from sc2a2c.agents.listed_distribution import ListedDistribution
from sc2a2c.agents.policy import Policy
from sc2a2c.agents.rollout import Collector
from sc2a2c.config.schema import resolve
from sc2a2c.envs.interface import Observation
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.spec import UNIT
from sc2a2c.networks.base import features_of
from sc2a2c.networks.entity.candidates import pooling
from sc2a2c.networks.entity.candidates.minimap_directions import MinimapDirections
from sc2a2c.networks.entity.candidates.network import CandidateNetwork
from sc2a2c.networks.entity.candidates.unit_features import CROWD, POINT, UnitDescriber
from sc2a2c.networks.entity.vitals import VITALS, vitals
from sc2a2c.training import factories
from tests.networks.reference import minimap_directions, unit_features

CPU = torch.device("cpu")
EVERYTHING = {"functions": ("all",)}
CASES = {
    "shards": {"map": "CollectMineralShards"},
    "fog": {"map": "FindAndDefeatZerglings"},
    "fog-all": {"map": "FindAndDefeatZerglings", **EVERYTHING},
    "fight-all": {"map": "DefeatZerglingsAndBanelings", **EVERYTHING},
    "economy": {"map": "BuildMarines"},
    "economy-all": {"map": "CollectMineralsAndGas", **EVERYTHING},
    "scenario": {"map": "MMM2"},
}
every_case = pytest.mark.parametrize("case", CASES)


def played(case, steps=24):
    """Weights far from an even choice, and a rollout of their play."""
    config = resolve(CASES[case], {"width": 8, "step_loops": 16})
    network = factories.make_network(config, factories.spec_of(config))
    noise = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn(parameter.shape, generator=noise)
    policy, env = Policy(network, CPU), SimEnv(config.game_map, network.spec, 4)
    return policy, Collector(env, policy, 0, keep_log_probs=True).collect(steps)


def assert_nearly_all_close(actual, expected):
    """A few inputs are decided by ties, such as which of two marines is nearer."""
    is_close = np.isclose(actual, expected, atol=2e-3, rtol=1e-4).reshape(-1, actual.shape[-1])
    assert is_close.mean(0).min() > 0.97
    assert is_close.mean() > 0.999


@pytest.mark.parametrize("case", ["shards", "fight-all", "economy", "scenario"])
@pytest.mark.parametrize(("fights", "builds"), [(True, False), (False, True), (True, True)])
def test_the_unit_features(case, fights, builds):
    policy, rollout = played(case)
    spec, flat = policy.network.spec, Observation(*(p.flatten(0, 1) for p in rollout.observation))
    actual = UnitDescriber(spec, fights=fights, builds=builds)(
        Observation(*(p.numpy() for p in flat))
    )
    expected = unit_features.unit_features(flat.units, fights=fights, builds=builds)
    present, known = flat.units[..., UNIT.alliance] > 0, len(expected.inputs)
    assert_nearly_all_close(actual.inputs[:, :known], expected.inputs.permute(1, 2, 0)[present])
    assert_nearly_all_close(actual.shares, expected.groups.mT[present])
    assert_nearly_all_close(actual.totals[:, : expected.totals.shape[1]], expected.totals)
    assert_nearly_all_close(actual.places[:, :POINT], expected.frames.permute(1, 2, 0)[present])
    assert_nearly_all_close(actual.places[:, CROWD:], expected.crowd[present][:, None])
    if case == "scenario":
        assert_nearly_all_close(actual.inputs[:, known:][:, :VITALS], vitals(flat.units)[present])


def test_a_unit_is_described_by_its_types_statistics():
    _, rollout = played("fight-all", 1)
    inputs, types = features_of(rollout.observation).units.inputs, rollout.observation.units[0, 0]
    reach, speed = inputs[: len(types), -8:-6].T * [[6], [3]]
    is_marine = (types[:, UNIT.unit_type] == 48).numpy()
    assert (reach[is_marine], speed[is_marine]) == (
        pytest.approx(5, 1e-3),
        pytest.approx(2.25, 1e-3),
    )
    assert reach[~is_marine].max() < 1


def test_the_minimaps_directions():
    policy, rollout = played("fog-all", 60)
    flat = Observation(*(part.flatten(0, 1) for part in rollout.observation))
    plain = minimap_directions.MinimapDirections(policy.network.spec)
    expected, _ = plain(flat, rollout.starts, plain.initial_state(4))
    assert MinimapDirections(policy.network.spec).input_count == plain.input_count
    for actual, reference in zip(
        features_of(rollout.observation).directions, expected, strict=True
    ):
        assert_nearly_all_close(actual, reference)


def test_pooling_and_its_gradient():
    seen = features_of(played("economy-all")[1].observation)
    units = torch.randn(len(seen.units.inputs), 5, requires_grad=True)
    quick, plain = (
        pooling.pool(units, seen),
        pooling.pool(units.double(), _in_doubles(seen)).float(),
    )
    weights = torch.randn_like(quick)
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(*(torch.autograd.grad(p, units, weights) for p in (quick, plain)))


def _in_doubles(seen):
    return type(seen)(seen.units._replace(shares=seen.units.shares.astype(float)), None)


@every_case
def test_listed_heads_give_the_numbers_and_the_gradient_of_padded_ones(case):
    policy, rollout = played(case)
    weights, results = torch.randn(2, *rollout.log_probs.shape), []
    for build in (ListedDistribution, ActionDistribution):
        output = policy(rollout.observation, rollout.starts, rollout.state)[1]
        heads = build(output, rollout.observation.available, policy._uses).heads(rollout.action)
        loss = (torch.stack(heads[:2]) * weights).mean()
        parameters = list(policy.network.parameters())
        results.append((heads, torch.autograd.grad(loss, parameters, materialize_grads=True)))
    torch.testing.assert_close(*results, atol=2e-5, rtol=1e-3)


@every_case
def test_acting_in_numpy_gives_the_probabilities_and_the_values_of_torch(case):
    policy, rollout = played(case)
    assert policy.array_actor()
    bare = Observation(*rollout.observation)  # so that the kept features are checked too
    distribution, output, _ = policy(bare, rollout.starts, rollout.state)
    log_probs = distribution.heads(rollout.action).log_prob
    torch.testing.assert_close(log_probs, rollout.log_probs, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(output.value, rollout.values, atol=1e-4, rtol=1e-4)


def test_numpy_and_torch_draw_the_same_actions(monkeypatch):
    in_numpy = played("fight-all")[1]
    monkeypatch.setattr(CandidateNetwork, "freeze", lambda _: None)
    in_torch = played("fight-all")[1]
    torch.testing.assert_close(in_numpy.action, in_torch.action)
    torch.testing.assert_close(in_numpy.next_values, in_torch.next_values, atol=1e-4, rtol=1e-4)


def test_listed_options_are_drawn_as_often_as_their_probabilities():
    policy, rollout = played("shards", 1)
    many = Observation(*(part[:, :1].repeat_interleave(4000, 1) for part in rollout.observation))
    many = many._replace(available=torch.ones_like(many.available))
    distribution = policy(many, torch.ones(1, 4000, dtype=torch.bool), ())[0]
    action, log_probs = distribution.sample_with_log_probs(torch.Generator().manual_seed(0))
    picks = torch.cat([action.function[..., None], action.arguments], -1)[0]
    _, kinds, counts = picks.unique(dim=0, return_inverse=True, return_counts=True)
    expected = 4000 * log_probs[0].sum(-1).exp()
    assert ((counts[kinds] - expected).abs() < 5 * expected.sqrt() + 4).all()


@pytest.mark.parametrize("change", ["layer", "hook", "subclass"])
def test_a_changed_network_acts_as_it_is(change):
    network = played("shards", 1)[0].network
    if change == "layer":
        network.value[1] = torch.nn.Tanh()
    elif change == "hook":
        network.trunk.register_forward_hook(lambda layer, inputs, output: 2 * output)
    else:
        network = type("Own", (CandidateNetwork,), {})(network.spec)
    assert network.freeze() is None


def test_acting_follows_the_weights_as_they_are_learned():
    config = resolve(CASES["shards"], {"algo": "a2c", "learning_rate": 0.05})
    policy = played("shards", 1)[0]
    learner, env = (
        factories.make_learner(config, policy),
        SimEnv(config.map, policy.network.spec, 4),
    )
    collector = Collector(env, policy, 0)
    learner.update(collector.collect(4), Schedule())
    rollout = collector.collect(4)
    value = policy(rollout.observation, rollout.starts, rollout.state)[1].value
    torch.testing.assert_close(value, rollout.values, atol=1e-4, rtol=1e-4)
