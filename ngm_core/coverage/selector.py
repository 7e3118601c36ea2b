"""The selector: a pool of evidence in, k passages out."""

from dataclasses import dataclass

import numpy as np

from ngm_core.config import CoverageSettings
from ngm_core.coverage.demand import Pool, demand_product, facility_demand
from ngm_core.coverage.diversity import dpp, mmr
from ngm_core.coverage.evidence import Evidence
from ngm_core.coverage.facility import covered, greedy
from ngm_core.coverage.transport import sinkhorn_distances, sinkhorn_greedy
from ngm_core.questions.request import Request
from ngm_core.records import Passage

_COVERS = 0.8  # of the best fit to a demand


@dataclass(frozen=True)
class Selection:
    passages: list[Passage]
    coverage: float | None = None


def select(evidence: Evidence, request: Request, settings: CoverageSettings) -> Selection:
    if not (pool := evidence.pool):
        return Selection([])
    picks, gains = choose(pool, request.k, settings)
    meets = (pool.fit > 0) & (pool.fit >= _COVERS * pool.fit[:, picks].max(axis=1, keepdims=True))
    passages = [
        evidence.passage(pick, gain, [evidence.demands[row] for row in meets[:, pick].nonzero()[0]])
        for pick, gain in zip(picks, gains, strict=True)
    ]
    if not request.coverage:
        return Selection(passages)
    cost = np.maximum(1 - pool.cosines()[None, :, picks], 0)
    return Selection(passages, round(float(sinkhorn_distances(demand_product(pool, settings), cost, settings)[0]), 6))


def choose(pool: Pool, k: int, settings: CoverageSettings) -> tuple[list[int], list[float]]:
    """Positions in the pool, in the order picked, and the coverage that each adds."""
    k, cosines = min(k, len(pool.prior)), pool.cosines()
    if settings.method == "sinkhorn":
        return sinkhorn_greedy(demand_product(pool, settings), cosines, k, settings)
    weights, affinity = facility_demand(pool, cosines, settings)
    if settings.method == "facility":
        picks = greedy(weights, affinity, k)
    elif settings.method == "top":
        picks = list(range(k))
    else:
        picks = {"mmr": mmr, "dpp": dpp}[settings.method](pool.scores, cosines, k, settings.diversity)
    return picks, np.diff([covered(weights, affinity, picks[:count]) for count in range(k + 1)]).tolist()
