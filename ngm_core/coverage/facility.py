"""Demand-weighted facility location: monotone and submodular, so greedy is within 1 - 1/e of the best set."""

import numpy as np

from ngm_core.arrays import Array


def covered(weights: Array, affinity: Array, picks: list[int]) -> float:
    """The objective: each demand's weight, times its affinity to the closest pick."""
    return float(weights @ affinity[:, picks].max(axis=1, initial=0))


def greedy(weights: Array, affinity: Array, k: int) -> list[int]:
    """`affinity` is [demands, candidates]. Ties go to the earlier candidate."""
    met = np.zeros((len(weights), 1))
    picks: list[int] = []
    for _ in range(min(k, affinity.shape[1])):
        gains = weights @ np.maximum(affinity - met, 0)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        met = np.maximum(met, affinity[:, picks[-1:]])
    return picks
