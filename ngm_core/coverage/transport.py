"""GeoRAG's selection: greedy on the Sinkhorn distance from the demand to the picks."""

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.config import CoverageSettings

_FLOOR = 1e-12


def supplies(demand: Array, costs: Array) -> Array:
    """Each pick carries the demand nearest to it. With equal shares instead, a duplicate of a heavy point would
    score better than a missing light one. `costs` is [..., demands, picks]."""
    return np.maximum(demand @ (costs.argmin(axis=-1)[..., None] == np.arange(costs.shape[-1])), _FLOOR)


def sinkhorn_distances(weights: Array, costs: Array, settings: CoverageSettings) -> Array:
    """For [selections, demands, picks] costs, in one batch. In double precision the scaling form gives the same
    iterates as the log-domain one, at a tenth of the time."""
    from ot.batch import bregman_projection_batch

    demand = np.maximum(weights / weights.sum(), _FLOOR)
    across = np.ascontiguousarray(costs.transpose(0, 2, 1))
    plans = bregman_projection_batch(
        np.exp(-across / settings.epsilon),
        supplies(demand, costs),
        np.broadcast_to(demand, costs.shape[:2]),
        max_iter=settings.iterations,
        tol=1e-9,
    )["T"]
    return (plans * across).sum(axis=(1, 2))


def sinkhorn_greedy(
    weights: Array, cosines: Array, k: int, settings: CoverageSettings
) -> tuple[list[int], list[float]]:
    """The first candidate, then whichever has the best gate x fall in distance. Returns the picks and the falls.

    The exact transport cost is cheap and close to Sinkhorn's, so it shortlists the candidates that POT solves for.
    """
    cost = np.maximum(1 - cosines, 0)
    weights = weights / weights.sum()
    picks, distances = [0], [1.0, float(weights @ cost[:, 0])]
    while len(picks) < min(k, len(weights)):
        nearest = cost[:, picks].min(axis=1)  # also the gate: 1 - the highest cosine to a pick
        guess = nearest * (weights @ np.maximum(nearest[:, None] - cost, 0))
        guess[picks] = -1
        shortlist = best(guess, min(settings.shortlist, len(weights) - len(picks)))
        after = sinkhorn_distances(weights, np.stack([cost[:, [*picks, each]] for each in shortlist]), settings)
        chosen = int((nearest[shortlist] * (distances[-1] - after)).argmax())
        picks.append(int(shortlist[chosen]))
        distances.append(float(after[chosen]))
    return picks, (-np.diff(distances)).tolist()
