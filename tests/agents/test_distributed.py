import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.utils._pytree import tree_map_only

from sc2a2c.agents.algorithms import ALGORITHMS
from sc2a2c.agents.algorithms.base import Schedule
from sc2a2c.agents.distributed import Ranks
from sc2a2c.agents.learner import Learner

ROOT = Path(__file__).parents[2]


def updated_weights(build, algo, ranks, games):
    settings = {"algo": algo, "entropy_form": "per_use", "minibatches": 1, "functions": ("all",)}
    built, rollout = build(**settings)
    share = tree_map_only(torch.Tensor, lambda part: part[:, games], rollout)
    steps = int(share.valid.any(1).sum())  # whole episodes give each rank its own length
    share = tree_map_only(torch.Tensor, lambda part: part[:steps], share)
    parameters = list(built.policy.network.parameters())
    optimizer = torch.optim.SGD(parameters, weight_decay=0.1)  # shows which heads were passed over
    learner = Learner(built.policy, built.objective, optimizer, built._config, ranks)
    before = torch.nn.utils.parameters_to_vector(parameters)
    learner.update(share, Schedule(annealing=100))
    return (torch.nn.utils.parameters_to_vector(parameters) - before).detach()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_make_the_update_of_one_process_with_both_batches(learning, tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, __file__, tmp_path]
    processes = [subprocess.Popen([*command, rank], env=environment) for rank in "01"]
    try:
        alone = {a: updated_weights(learning, a, Ranks(), slice(None)) for a in ALGORITHMS}
        assert [process.wait(120) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in "01")
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, alone, atol=1e-6, rtol=1e-3)


if __name__ == "__main__":
    from conftest import build

    folder, rank = Path(sys.argv[1]), int(sys.argv[2])
    torch.set_num_threads(1)
    store = torch.distributed.FileStore(str(folder / "store"), 2)
    torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    games = slice(1) if rank == 0 else slice(1, None)
    results = {algo: updated_weights(build, algo, Ranks(rank, 2), games) for algo in ALGORITHMS}
    torch.save(results, folder / f"{rank}.pt")
    torch.distributed.destroy_process_group()
