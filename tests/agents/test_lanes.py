import threading

import torch
from torch.utils._pytree import tree_leaves

from sc2a2c.agents.experience.lanes import Lanes
from sc2a2c.agents.experience.rollout import Collector
from sc2a2c.agents.policy.policy import Policy
from sc2a2c.envs.sim.env import SimEnv
from sc2a2c.envs.tables import make_spec
from sc2a2c.networks.conv.unet import UNet

CPU = torch.device("cpu")
SPEC = make_spec(resolution=8, step_loops=200, screen_layers=["player_relative"], unit_list=False)


def collectors(build=SimEnv):
    torch.manual_seed(0)
    policy = Policy(UNet(SPEC, recurrent=True), CPU)
    return [Collector(build("CollectMineralShards", SPEC, n), policy, n, 6) for n in (2, 3)]


def test_lanes_give_their_own_rollouts_side_by_side():
    lanes, alone = Lanes(collectors(), CPU), collectors()
    for _ in range(2):
        joined, (left, right) = lanes.collect(), [collector.collect() for collector in alone]
        for name in joined._fields[: joined._fields.index("valid") + 1]:
            parts = (tree_leaves(getattr(one, name)) for one in (joined, left, right))
            for whole, *halves in zip(*parts, strict=True):
                assert torch.equal(whole, torch.cat(halves, 0 if name == "state" else 1)), name
    assert (joined.steps, joined.ended) == (30, 5)
    assert joined.episodes == left.episodes + right.episodes != []
    assert joined.reward_sums[:2].tolist() == [30, joined.rewards.sum()]


def test_lanes_run_at_the_same_time():
    both_are_stepping = threading.Barrier(2, timeout=30)

    class Meeting(SimEnv):
        def step(self, action):
            both_are_stepping.wait()
            return super().step(action)

    assert Lanes(collectors(Meeting), CPU).collect().steps == 30
