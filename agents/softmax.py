"""Compiled softmaxes over lists of options that differ in length. `Options` gives the arrays.

M is all rows, of which a head has `rows[R]`, and H is the number of heads.
"""

import math
from pathlib import Path

import numpy as np

from sc2a2c.envs.jit import hash_sources, kernel_of, rule
from sc2a2c.networks.base import MIN_PROBABILITY

kernel = kernel_of(hash_sources([Path(__file__)]))

_UNLISTED = math.log(MIN_PROBABILITY)


@kernel
def list_allowed(
    allowed: np.ndarray, index: np.ndarray, values: np.ndarray, offsets: np.ndarray
) -> None:
    """The options that `allowed[R, size]` marks, for scores of the same shape."""
    option = offsets[0] = 0
    for row in range(len(allowed)):
        for value, is_allowed in enumerate(allowed[row]):
            if is_allowed:
                index[option], values[option] = row * allowed.shape[1] + value, value
                option += 1
        offsets[row + 1] = option


@kernel
def normalise(
    scores: np.ndarray,
    index: np.ndarray,
    priors: np.ndarray,
    offsets: np.ndarray,
    log_probs: np.ndarray,
    probs: np.ndarray,
) -> None:
    """Fills each option's `log_probs[n]` and `probs[n]`."""
    for row in range(len(offsets) - 1):
        first, end = offsets[row], offsets[row + 1]
        logits, weights = log_probs[first:end], probs[first:end]
        places, leanings, top = index[first:end], priors[first:end], np.float32(-np.inf)
        for option in range(len(logits)):
            logits[option] = scores[np.uint32(places[option])] + leanings[option]
            top = max(top, logits[option])
        total = 0.0
        for option in range(len(logits)):
            # Not below this, as denormal numbers are slow.
            weights[option] = math.exp(max(logits[option] - top, np.float32(-50)))
            total += weights[option]
        shift, scale = np.float32(math.log(total)), np.float32(1 / total)
        for option in range(len(logits)):
            logits[option] = logits[option] - top - shift
            weights[option] *= scale


@kernel
def draw(
    values: np.ndarray,
    offsets: np.ndarray,
    log_probs: np.ndarray,
    probs: np.ndarray,
    rows: np.ndarray,
    head: int,
    uniforms: np.ndarray,
    picks: np.ndarray,
    picked_log_probs: np.ndarray,
) -> None:
    """Fills column `head` of the last two, by the inverse CDF of `uniforms`. Each is `[M, H]`."""
    for number, row in enumerate(rows):
        first, end = offsets[number], offsets[number + 1]
        # The likeliest takes what rounding leaves over. Not even NaN picks what is not listed.
        left, chosen = np.float64(uniforms[row, head]), first
        for option in range(first, end):
            left -= probs[option]
            if left < 0 or probs[option] > probs[chosen]:
                chosen = option
            if left < 0:
                break
        picks[row, head] = pick = values[chosen] if end > first else 0
        picked_log_probs[row, head] = _log_prob(values[first:end], log_probs[first:end], pick)


@rule
def _log_prob(values: np.ndarray, log_probs: np.ndarray, pick: int) -> float:
    """Of all the options that have this value."""
    total, is_listed = _UNLISTED, False
    for option in range(len(values)):
        if values[option] == pick:
            own = np.float64(log_probs[option])
            total = max(own, total) + math.log1p(math.exp(-abs(own - total))) if is_listed else own
            is_listed = True
    return total


@kernel
def merge(
    values: np.ndarray,
    offsets: np.ndarray,
    probs: np.ndarray,
    totals: np.ndarray,
    merged: np.ndarray,
) -> None:
    """In `merged[n]`, a copy of the log-probabilities, options of one value get their total's.

    `totals` is a zero for each value, as working space.
    """
    for row in range(len(offsets) - 1):
        listed = slice(offsets[row], offsets[row + 1])
        own, weights, logs = values[listed], probs[listed], merged[listed]
        for option in range(len(own)):
            totals[np.uint32(own[option])] += weights[option]
        for option in range(len(own)):
            total = totals[np.uint32(own[option])]
            if total > weights[option]:
                logs[option] = math.log(total)
        for value in own:
            totals[np.uint32(value)] = 0


@kernel
def evaluate(
    values: np.ndarray,
    offsets: np.ndarray,
    log_probs: np.ndarray,
    probs: np.ndarray,
    rows: np.ndarray,
    head: int,
    merged: np.ndarray,
    picks: np.ndarray,
    results: np.ndarray,
) -> None:
    """Fills column `head` of `results[2, M, H]`: the log-probability of `picks`, and entropy."""
    for number, row in enumerate(rows):
        listed = slice(offsets[number], offsets[number + 1])
        logs, weights, entropy = merged[listed], probs[listed], 0.0
        for option in range(len(logs)):
            entropy -= weights[option] * logs[option]
        results[0, row, head] = _log_prob(values[listed], log_probs[listed], picks[row, head])
        results[1, row, head] = entropy


@kernel
def backpropagate(
    values: np.ndarray,
    offsets: np.ndarray,
    log_probs: np.ndarray,
    probs: np.ndarray,
    rows: np.ndarray,
    head: int,
    merged: np.ndarray,
    picks: np.ndarray,
    results: np.ndarray,
    by_result: np.ndarray,
    index: np.ndarray,
    by_score: np.ndarray,
) -> None:
    """From the gradient of `evaluate`'s results to that of the scores.

    d log p / d logit_i = [i has the picked value] p_i / p - p_i
    d H / d logit_i = -p_i (log p(the value of i) + H)
    """
    for number, row in enumerate(rows):
        listed = slice(offsets[number], offsets[number + 1])
        logs, weights, places = log_probs[listed], probs[listed], index[listed]
        of_value = merged[listed]
        by_log_prob, by_entropy = by_result[0, row, head], by_result[1, row, head]
        if results[0, row, head] == np.float32(_UNLISTED):
            by_log_prob = np.float32(0)
        pick, shared = picks[row, head], by_log_prob + by_entropy * results[1, row, head]
        for option, value in enumerate(values[listed]):
            gradient = -weights[option] * (shared + by_entropy * of_value[option])
            if value == pick:
                gradient += by_log_prob * math.exp(logs[option] - results[0, row, head])
            by_score[np.uint32(places[option])] = gradient
