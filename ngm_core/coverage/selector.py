"""The selector: a pool of evidence in, k passages out."""

from dataclasses import dataclass

import numpy as np

from ..config import CoverageSettings
from ..matching.evidence import Evidence
from ..records import Passage
from ..request import Request
from .demand import demand
from .facility import covered, greedy
from .transport import sinkhorn_distance

_COVERS = 0.8  # of the best fit to a demand


@dataclass(frozen=True)
class Selection:
    passages: list[Passage]
    coverage: float | None = None


def select(evidence: Evidence, request: Request, settings: CoverageSettings) -> Selection:
    if not evidence.chunks:
        return Selection([])
    weights, affinity = demand(evidence, settings)
    k = min(request.k, len(evidence.chunks))
    picks = greedy(weights, affinity, k) if settings.method == "facility" else list(range(k))
    gains = np.diff([covered(weights, affinity, picks[:count]) for count in range(k + 1)]).tolist()
    meets = (evidence.fit > 0) & (evidence.fit >= _COVERS * evidence.fit[:, picks].max(axis=1, keepdims=True))
    passages = [
        evidence.passage(pick, gain, [evidence.demands[row] for row in meets[:, pick].nonzero()[0]])
        for pick, gain in zip(picks, gains, strict=True)
    ]
    if not request.coverage:
        return Selection(passages)
    cost = np.maximum(1 - evidence.vectors @ evidence.vectors[picks].T, 0).astype(float)
    return Selection(passages, round(sinkhorn_distance(evidence.prior, cost, settings), 6))
