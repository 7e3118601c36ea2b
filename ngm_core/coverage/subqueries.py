"""GeoRAG's filters on sub-queries: keep a spread of them, then weigh each by what it retrieves."""

import numpy as np

from ngm_core.arrays import Array


def spread(vectors: Array, query: Array, count: int) -> list[int]:
    """Greedy max-min: the sub-query nearest to the question, then always the one farthest from those kept."""
    cosines = vectors @ vectors.T
    kept = [int((vectors @ query).argmax())]
    while len(kept) < min(count, len(vectors)):
        closeness = cosines[kept].max(axis=0)
        closeness[kept] = np.inf
        kept.append(int(closeness.argmin()))
    return kept


def validate(retrieved: list[set[int]], pool: set[int], least: float) -> Array:
    """Reverse validation. Quality is overlap with the pool, times novelty: one less the mean Jaccard overlap with
    the other sub-queries' results. Those under `least` get 0, and the rest sum to 1. If none passes, all are equal."""
    quality = np.zeros(len(retrieved))
    for number, own in enumerate(retrieved):
        shared = [len(own & other) / max(len(own | other), 1) for other in retrieved if other is not own]
        quality[number] = len(own & pool) / max(len(own), 1) * (1 - sum(shared) / max(len(shared), 1))
    quality[quality < least] = 0
    return quality / quality.sum() if quality.any() else np.full(len(quality), 1 / len(quality))
