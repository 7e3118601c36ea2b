"""What a selection should cover."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, over_max, softmax
from ..config import CoverageSettings

_FLOOR = 1e-30


@dataclass(frozen=True)
class Pool:
    """Candidates, best first, against the parts of a question."""

    vectors: Array  # [candidates, dimensions], of unit length
    scores: Array  # the retriever's own
    prior: Array  # how likely each is to be evidence
    fit: Array  # [demands, candidates], in [0, 1]
    quality: Array  # [demands], summing to 1

    def cosines(self) -> Array:
        cosines = np.minimum(self.vectors @ self.vectors.T, 1).astype(float)
        np.fill_diagonal(cosines, 1)
        return cosines


def facility_demand(pool: Pool, cosines: Array, settings: CoverageSettings) -> tuple[Array, Array]:
    """Weights [demands] and affinity [demands, candidates]. The candidates come first, then the question's parts."""
    # A narrow kernel: only near-duplicates may stand in for one another.
    duplicates = np.exp((cosines - 1) / settings.kernel_width)
    parts = len(pool.fit)
    part_weights = pool.quality * parts * settings.clause_weight * (parts > 1)
    return np.concatenate([pool.prior, part_weights]), np.concatenate([duplicates, over_max(pool.fit) ** 4])


def demand_product(pool: Pool, settings: CoverageSettings) -> Array:
    """GeoRAG's two axes, multiplied in log space: the retriever's prior, and the sub-queries' pull."""
    prior, pull = (np.log(np.maximum(axis.astype(float), _FLOOR)) for axis in (pool.prior, pool.quality @ pool.fit))
    return softmax(settings.prior_exponent * prior + settings.demand_exponent * pull)
