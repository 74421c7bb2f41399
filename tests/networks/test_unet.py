import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from sc2a2c.agents.policy.policy import Policy
from sc2a2c.config.preset import resolve
from sc2a2c.envs.interface import allocate_observation
from sc2a2c.envs.spec import ARGUMENT, ENEMY, NEUTRAL, OWN, point_to_index
from sc2a2c.envs.tables import SCREEN_LAYERS, make_spec
from sc2a2c.factories.networks import make_network, spec_of
from sc2a2c.networks.conv.planes import Landmarks, Planes, bearings, log_distances
from sc2a2c.networks.conv.unet import UNet

ROW = torch.tensor([0])


def layers_named(*names):
    return [SCREEN_LAYERS[name] for name in names]


def click_logits(network, observation, argument=ARGUMENT.screen):
    seen = Policy(network, torch.device("cpu")).observe(observation, observation.clock == 0, ())
    return network(*seen, ())[0].argument_logits(argument, ROW, ROW + 1)[0]


def test_ids_become_bits_ratios_shares_and_amounts_roots():
    planes = Planes(
        layers_named("unit_hit_points", "player_relative", "build_progress", "unit_type")
    )
    pixels = torch.tensor([[[256, -1], [ENEMY, NEUTRAL], [51, 255], [48, 341]]], dtype=torch.int16)
    marine, minerals = planes(pixels)[0].T.tolist()
    assert marine == pytest.approx([0, 0, 1, 0, 0, 0, 0, 1, 1, 0.2, 2])
    assert minerals == [1, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0]


def test_landmarks_are_centres_with_x_across():
    layers = torch.zeros(1, 2, 4, 4, dtype=torch.int16)
    layers[0, 0, 0, 3], layers[0, 1, 0, 3] = OWN, 1
    layers[0, 0, 3, :2] = ENEMY
    landmarks = Landmarks(layers_named("player_relative", "selected"), 4)
    found = landmarks(layers, torch.tensor([point_to_index(1, 2, 4)]))
    absent = [0, 0, 0]
    assert found[0].tolist() == [
        [1, 0.75, -0.75],
        absent,
        absent,
        [2, -0.5, 0.75],
        [1, -0.25, 0.25],
    ]
    assert landmarks(layers, torch.tensor([-1]))[0, -1].tolist() == absent

    right, below, nearness = bearings(found, 4)[0].unflatten(0, (3, -1))
    assert (right[0, 2, 0], below[0, 2, 0], nearness[0, 0, 3]) == (-1.5, 1, 1)
    assert not right[1].any() and not nearness[1].any()
    squares = log_distances(found, 4)[0].expm1()
    assert squares[0, [3, 2, 12]].tolist() == pytest.approx([0, 1, 18])
    assert not squares[1].any()


@pytest.mark.parametrize("size", [8, 13, 32])
def test_untrained_it_leans_toward_the_very_pixels_that_show_units(size):
    torch.manual_seed(0)
    spec = make_spec(resolution=size, screen_layers=["player_relative"], unit_list=False)
    observation, points = allocate_observation(spec, 1), [(size - 1, 2), (3, 4), (2, size - 1)]
    for (x, y), side in zip(points, (OWN, NEUTRAL, ENEMY), strict=True):
        observation.screen[0, 0, y, x] = side
    logits = click_logits(UNet(spec), observation)
    likeliest = (logits > logits.median() + 3).nonzero()[:, 0].tolist()
    assert likeliest == sorted(point_to_index(x, y, size) for x, y in points)
    assert click_logits(UNet(spec), observation, ARGUMENT.minimap).shape == (size * size,)


def test_a_click_in_one_corner_depends_on_the_opposite_corner():
    torch.manual_seed(0)
    spec = make_spec(screen_layers=["unit_hit_points"], unit_list=False)  # which has no landmarks
    network, observation = UNet(spec), allocate_observation(spec, 1)
    before = click_logits(network, observation)
    observation.screen[0, 0, -1, -1] = 1500
    change = click_logits(network, observation) - before
    assert (change[0] - change[1]).abs() > 1e-5


def test_it_costs_far_less_than_fullyconv_and_gets_no_unit_list():
    costs = {}
    for name in ("unet", "fullyconv"):
        config = resolve({"map": "DefeatRoaches", "network": name})
        network = make_network(config, spec := spec_of(config))
        assert (spec.resolution, spec.unit_features) == (32, ())
        observation = allocate_observation(spec, 1)
        with FlopCounterMode(display=False) as counter:
            click_logits(network, observation)
        weights = sum(parameter.numel() for parameter in network.parameters())
        costs[name] = torch.tensor([weights, counter.get_total_flops()])
    assert (costs["fullyconv"] > torch.tensor([50, 10]) * costs["unet"]).all()
