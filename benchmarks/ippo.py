"""Prints the game steps a second of JaxMARL's IPPO on SMAX 5m_vs_6m, with its own settings.

Give it a clone of FLAIROx/JaxMARL, and run it with a Python that has that project's baselines'
packages. It uses every core, and leaves out the time that JAX takes to compile.
"""

import os
import sys
import time
from pathlib import Path

_UPDATES = 3


def steps_per_second(checkout: Path) -> float:
    baselines = checkout / "baselines" / "IPPO"
    sys.path[:0] = str(checkout), str(baselines)
    os.environ["WANDB_MODE"] = "disabled"  # so that nothing is sent anywhere
    import ippo_rnn_smax
    import jax
    import wandb
    import yaml

    config = yaml.safe_load((baselines / "config" / "ippo_rnn_smax.yaml").read_text())
    steps = _UPDATES * config["NUM_ENVS"] * config["NUM_STEPS"]
    config |= {"MAP_NAME": "5m_vs_6m", "TOTAL_TIMESTEPS": steps}
    wandb.init(mode="disabled")
    key = jax.random.PRNGKey(0)
    train = jax.jit(ippo_rnn_smax.make_train(config)).lower(key).compile()
    began = time.perf_counter()
    jax.block_until_ready(train(key))
    return steps / (time.perf_counter() - began)


if __name__ == "__main__":
    print(steps_per_second(Path(sys.argv[1]).resolve()))
