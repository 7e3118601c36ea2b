"""What a selection should cover: the candidates, weighted by their chains' mass, and the question's clauses."""

import numpy as np

from ..arrays import Array, over_max
from ..config import CoverageSettings
from ..matching.evidence import Evidence


def demand(evidence: Evidence, settings: CoverageSettings) -> tuple[Array, Array]:
    """Weights [demands] and affinity [demands, candidates]. The candidates come first, then the clauses."""
    cosines = np.minimum(evidence.vectors @ evidence.vectors.T, 1).astype(float)
    np.fill_diagonal(cosines, 1)
    # A narrow kernel: only near-duplicates may stand in for one another.
    duplicates = np.exp((cosines - 1) / settings.kernel_width)
    clauses = over_max(evidence.fit) ** 4 * (len(evidence.demands) > 1)
    weights = np.concatenate([evidence.prior, np.full(len(clauses), settings.clause_weight)])
    return weights, np.concatenate([duplicates, clauses])
