"""The two usual baselines for a diverse selection."""

import numpy as np

from ngm_core.arrays import Array


def mmr(relevance: Array, cosines: Array, k: int, diversity: float) -> list[int]:
    """Maximal marginal relevance."""
    picks = [0]
    while len(picks) < k:
        value = (1 - diversity) * relevance - diversity * cosines[picks].max(axis=0)
        value[picks] = -np.inf
        picks.append(int(value.argmax()))
    return picks


def dpp(relevance: Array, cosines: Array, k: int, diversity: float) -> list[int]:
    """Greedy MAP of a determinantal point process: log volume, traded against relevance."""
    residual = cosines.copy()  # what the picks do not span
    picks: list[int] = []
    while len(picks) < k:
        volume = np.maximum(residual.diagonal(), 1e-9)
        value = (1 - diversity) * relevance + diversity * np.log(volume) / 2
        value[picks] = -np.inf
        picks.append(pick := int(value.argmax()))
        residual = residual - np.outer(residual[pick], residual[pick]) / volume[pick]
    return picks
