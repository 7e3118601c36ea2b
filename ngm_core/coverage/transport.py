"""The Sinkhorn distance from a demand to a selection."""

import numpy as np

from ..arrays import Array
from ..config import CoverageSettings


def sinkhorn_distance(weights: Array, cost: Array, settings: CoverageSettings) -> float:
    """`cost` is [demands, picks]. Each pick carries the demand nearest to it: with equal shares instead, a
    duplicate of a heavy point would score better than a missing light one."""
    import ot

    demand = np.maximum(weights / weights.sum(), 1e-12)
    supply = np.maximum(np.bincount(cost.argmin(axis=1), demand, cost.shape[1]), 1e-12)
    return float(
        ot.sinkhorn2(
            demand, supply, cost, settings.epsilon, method="sinkhorn_log", numItermax=settings.iterations, warn=False
        )
    )
