"""What a selection should cover."""

from dataclasses import dataclass, field

import numpy as np

from ngm_core.arrays import Array, over_max, softmax
from ngm_core.config import CoverageSettings
from ngm_core.models.embedding.cosine_scale import CosineScale

_FLOOR = 1e-30
_SAME = 0.97  # the cosine of two versions of one text
_STAND_IN = 0.9  # versions may differ in what matters, so one still beats a candidate that is no evidence at all


@dataclass(frozen=True)
class Pool:
    """Candidates, best first, against the parts of a question."""

    vectors: Array  # [candidates, dimensions], of unit length
    scores: Array  # the retriever's own
    prior: Array  # how likely each is to be evidence
    fit: Array  # [demands, candidates], in [0, 1]
    quality: Array  # [demands], summing to 1
    scale: CosineScale = field(default_factory=CosineScale)

    def cosines(self) -> Array:
        cosines = np.minimum(self.scale.between_passages(self.vectors @ self.vectors.T), 1).astype(float)
        np.fill_diagonal(cosines, 1)
        return cosines


def facility_demand(pool: Pool, cosines: Array, settings: CoverageSettings) -> tuple[Array, Array]:
    """Weights [demands] and affinity [demands, candidates]. The candidates come first, then the question's parts."""
    # A narrow kernel: only near-duplicates may stand in for one another.
    duplicates = _STAND_IN * np.exp(np.minimum(cosines - _SAME, 0) / settings.kernel_width)
    np.fill_diagonal(duplicates, 1)
    parts = len(pool.fit)
    part_weights = pool.quality * parts * settings.clause_weight * (parts > 1)
    fit = over_max(over_max(pool.fit) ** 2 * pool.prior**0.3)  # words alone do not meet a part
    return np.concatenate([pool.prior, part_weights]), np.concatenate([duplicates, fit])


def demand_product(pool: Pool, settings: CoverageSettings) -> Array:
    """GeoRAG's two axes, multiplied in log space: the retriever's prior, and the sub-queries' pull."""
    prior, pull = (np.log(np.maximum(axis.astype(float), _FLOOR)) for axis in (pool.prior, pool.quality @ pool.fit))
    return softmax(settings.prior_exponent * prior + settings.demand_exponent * pull)
