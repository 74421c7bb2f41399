import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.arena.arena import Arena
from sc2a2c.envs.interface import Action, Observation
from sc2a2c.envs.spec import ARGUMENT, point_to_index
from sc2a2c.envs.tables import MINIMAP_LAYERS, SCREEN_LAYERS, make_spec
from sc2a2c.networks.conv.atari import AtariNet
from sc2a2c.networks.conv.fully_conv import FullyConv
from sc2a2c.networks.conv.unet import UNet
from sc2a2c.networks.conv.wide_dense import WideDense
from sc2a2c.networks.encoders import IdEmbedding
from sc2a2c.networks.entity.mixture.network import MixtureNetwork
from sc2a2c.networks.heads import mixture_logits

LAYERS = {"screen_layers": ["unit_type", "unit_hit_points"], "minimap_layers": ["player_relative"]}


NETWORKS = {
    "units": lambda spec, **parts: MixtureNetwork(spec, 8, 1, **parts),
    "unet": UNet,
    "fullyconv": FullyConv,
    "atari": AtariNet,
}


def build(name, map_name="FindAndDefeatZerglings", **parts):
    torch.manual_seed(0)
    spec = make_spec(resolution=12, **LAYERS)
    policy = Policy(NETWORKS[name](spec, **parts), torch.device("cpu"))
    return policy, Collector(Arena(map_name, spec, 3), policy, 0, 6).collect()


def outputs(network, observation, function=331):
    shape = observation.clock.shape
    output, _ = network(observation, torch.zeros(shape, dtype=torch.bool), ())
    rows = torch.arange(shape.numel(), device=observation.clock.device)
    heads = [output.argument_logits(k, rows, torch.full_like(rows, function)) for k in range(13)]
    return [output.function_logits.flatten(0, 1), output.value.flatten(), *heads]


@pytest.mark.parametrize("name", NETWORKS)
def test_all_573_functions_and_13_arguments_have_heads_and_gradients(name):
    policy, rollout = build(name)
    network = policy.network
    results = outputs(network, rollout.observation)
    sizes = [(18, size) for size in network.spec.argument_sizes]
    assert [result.shape for result in results] == [(18, 573), (18,), *sizes]
    sum(result.square().sum() for result in results).backward()
    assert all(p.grad.isfinite().all() and p.grad.any() for p in network.parameters())


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_alone_equals_the_same_step_in_a_batch(name):
    policy, rollout = build(name)
    alone = Observation(*(part[4:5, 1:2] for part in rollout.observation))
    in_batch = [result[13:14] for result in outputs(policy.network, rollout.observation)]
    torch.testing.assert_close(outputs(policy.network, alone), in_batch, atol=1e-4, rtol=1e-4)


def test_units_ignore_order_and_padding_and_arguments_depend_on_the_function():
    policy, rollout = build("units", "DefeatRoaches")
    seen = Observation(*(part[:1] for part in rollout.observation))
    expected = outputs(policy.network, seen)
    changed = torch.cat([seen.units.flip(2), torch.full_like(seen.units, 7)], 2)
    torch.testing.assert_close(outputs(policy.network, seen._replace(units=changed)), expected)
    screen = 2 + ARGUMENT.screen
    assert not torch.equal(outputs(policy.network, seen, function=12)[screen], expected[screen])


def test_units_copes_with_an_empty_screen():
    policy, rollout = build("units")
    empty = rollout.observation._replace(unit_count=torch.zeros(6, 3, dtype=torch.int32))
    assert all(result.isfinite().all() for result in outputs(policy.network, empty))


def test_a_mixture_is_an_exact_categorical_with_x_across():
    centres = torch.tensor([[[7.5, 1.5], [2.5, 4.5]]]) / 10
    probabilities = mixture_logits(
        torch.tensor([[0.7, 0.3]]), centres, torch.full((1, 2), 60), 10
    ).exp()
    assert probabilities.sum().item() == pytest.approx(1)
    peaks = [point_to_index(7, 1, 10), point_to_index(2, 4, 10)]
    assert probabilities[0, peaks].tolist() == pytest.approx([0.7, 0.3])


def test_fullyconv_keeps_x_and_y_apart():
    policy, rollout = build("fullyconv")
    blank = Observation(*(torch.zeros_like(part[:1, :1]) for part in rollout.observation))
    before = outputs(policy.network, blank)[2]
    blank.screen[0, 0, 0, 1, 10] = 317
    moved = ((outputs(policy.network, blank)[2] - before).abs() > 1e-5).view(12, 12).nonzero()
    assert (moved.amin(0).tolist(), moved.amax(0).tolist()) == ([0, 7], [4, 11])


def assert_same_values_and_gradients(quick, plain, leaves):
    torch.testing.assert_close(quick, plain, atol=1e-4, rtol=1e-4)
    upstream = torch.randn_like(plain)
    gradients = [torch.autograd.grad(result, leaves, upstream) for result in (quick, plain)]
    for ours, expected in zip(*gradients, strict=True):
        assert (ours - expected).norm() <= 1e-3 * expected.norm() + 1e-6


@pytest.mark.parametrize("name", ["fullyconv", "atari"])
@pytest.mark.parametrize("scene", ["blank", "constant", "game", "odd values", "noise"])
def test_a_stream_equals_its_modules_in_a_row(name, scene):
    torch.manual_seed(0)
    spec = make_spec(resolution=12, screen_layers=SCREEN_LAYERS, minimap_layers=MINIMAP_LAYERS)
    stream = NETWORKS[name](spec).screen
    planes = torch.tensor(Arena("CollectMineralsAndGas", spec, 3).reset(0).screen)
    if scene in ("blank", "constant"):
        planes.fill_(scene == "constant")
    elif scene == "odd values":
        planes[1, :, 4, 7], planes[2, :, 0, 0] = -3, 32767
    elif scene == "noise":
        planes.random_(2000)
    plain = nn.Sequential(*stream)(planes)
    assert_same_values_and_gradients(stream(planes), plain, list(stream.parameters()))


def test_a_stream_spends_no_arithmetic_on_blank_layers():
    spec = make_spec(resolution=12, screen_layers=SCREEN_LAYERS, minimap_layers=MINIMAP_LAYERS)
    stream, counts = FullyConv(spec).screen, []
    planes = torch.tensor(Arena("CollectMineralsAndGas", spec, 3).reset(0).screen)
    for module in (stream, nn.Sequential(*stream)):
        with FlopCounterMode(display=False) as counter:
            module(planes).sum().backward()
        counts.append(counter.get_total_flops())
    assert counts[0] < counts[1] / 2


@pytest.mark.parametrize("shape", [(1, 7, 3), (5, 64, 3)])
@pytest.mark.parametrize("shut", [0, 3, 8])
def test_a_wide_dense_layer_equals_a_linear_one(shape, shut):
    torch.manual_seed(0)
    layer, inputs = WideDense(shape[1] * shape[2], 8), torch.randn(shape, requires_grad=True)
    layer.bias.data[:shut] = -100
    plain = nn.functional.linear(inputs.flatten(1), layer.weight, layer.bias).relu()
    assert_same_values_and_gradients(layer(inputs).relu(), plain, [inputs, *layer.parameters()])


def test_each_spatial_head_of_fullyconv_has_its_own_weights():
    policy, rollout = build("fullyconv")
    for level, head in enumerate(policy.network.spatial.values()):
        nn.init.zeros_(head.weight)
        nn.init.constant_(head.bias, level)
    logits = outputs(policy.network, rollout.observation)[2:5]
    assert [part.unique().tolist() for part in logits] == [[0], [1], [2]]


def test_fullyconv_has_the_published_size():
    network = FullyConv(make_spec(resolution=32, **LAYERS))
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(20e6, rel=0.02)


def test_unknown_ids_share_a_row():
    rows = IdEmbedding([48, 317], 4)(torch.tensor([48, 317, 47, 2005, -3]))
    assert len(rows.unique(dim=0)) == 3
    assert torch.equal(rows[2], rows[3])


def test_atari_chooses_x_and_y_apart():
    policy, rollout = build("atari")
    policy.network.spatial["screen"].bias.data[[7, 12 + 1]] = 50
    joint = outputs(policy.network, rollout.observation)[2][0].softmax(0)
    assert joint.argmax() == point_to_index(7, 1, 12)
    joint = outputs(policy.network, rollout.observation)[3][0].softmax(0).view(12, 12)
    torch.testing.assert_close(joint, joint.sum(1, True) * joint.sum(0))


@pytest.mark.parametrize("name", NETWORKS)
def test_stepping_a_recurrent_network_equals_unrolling_it(name):
    policy, rollout = build(name, recurrent=True)
    starts = torch.zeros(6, 3, dtype=torch.bool)
    starts[0], starts[3, 1] = True, True

    def read(steps, state):
        observation = Observation(*(part[steps] for part in rollout.observation))
        distribution, output, state = policy(observation, starts[steps], state)
        action = Action(*(part[steps] for part in rollout.action))
        return torch.stack([output.value, distribution.log_prob(action)], -1), state

    unrolled, last = read(slice(6), rollout.state)
    state = rollout.state
    for t in range(6):
        alone, state = read(slice(t, t + 1), state)
        torch.testing.assert_close(alone[0], unrolled[t], atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(state, last, atol=1e-5, rtol=1e-4)
    # Without the past, only the game whose episode starts there is as it was.
    afresh, _ = read(slice(3, 6), rollout.state)
    assert ((afresh - unrolled[3:]).abs().amax((0, 2)) < 1e-5).tolist() == [False, True, False]
