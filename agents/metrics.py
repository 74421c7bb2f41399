"""Describes an update in numbers, by summary tag. docs/metrics.md explains each."""

import torch

from agents.learner import Update
from agents.losses import explained_variance, mean_where_used
from agents.rollout import Rollout
from envs.spec import EnvSpec


@torch.no_grad()
def describe(update: Update, rollout: Rollout, spec: EnvSpec) -> dict[str, float]:
    loss = update.loss
    scalars = {
        "loss": loss.total,
        **loss.terms,
        "rl/value": loss.values.mean(),
        "rl/returns": loss.returns.mean(),
        "rl/advs": (loss.returns - loss.values).mean(),
        "rl/explained_variance": explained_variance(loss.values, loss.returns),
        "train/gradient_norm": update.gradient_norm,
    }
    metrics = {tag: value.item() for tag, value in scalars.items()}
    metrics["train/learning_rate"] = update.learning_rate

    heads = loss.heads
    names = {0: "fn"} | {1 + k: f"arg/{spec.argument_names[k]}" for k in spec.used_arguments}
    for group, per_head in (("entropy", heads.entropy), ("log_prob", heads.log_prob)):
        means = mean_where_used(per_head, heads.used).tolist()
        metrics |= {f"{group}/{name}": means[head] for head, name in names.items()}
    used = heads.used.float().mean((0, 1)).tolist()
    metrics |= {f"used/{name}": used[head] for head, name in names.items() if head > 0}

    functions = rollout.action.function.flatten()
    shares = (functions.bincount(minlength=len(spec.function_ids)) / len(functions)).tolist()
    offered = rollout.observation.available.flatten(0, 1).any(0).tolist()
    for name, share, was_offered in zip(spec.function_names, shares, offered, strict=True):
        if was_offered:
            metrics[f"actions/{name}"] = share
    return metrics
