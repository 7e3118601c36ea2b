"""Coverage selection over another retriever's candidates. It needs no index."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ngm_core.arrays import best, softmax, unit
from ngm_core.config import Settings, load_settings
from ngm_core.config.presets import resolve_presets
from ngm_core.coverage.demand import Pool
from ngm_core.coverage.selector import choose
from ngm_core.coverage.subqueries import spread, validate
from ngm_core.errors import InputError
from ngm_core.models.embedding.cosine_scale import measure_scale
from ngm_core.models.embedding.embedder import choose_embedder, load_embedder


def select_passages(
    question: str,
    passages: Sequence[str],
    k: int = 5,
    *,
    scores: ArrayLike | None = None,
    subqueries: Sequence[str] = (),
    preset: str = "georag",
    settings: Settings | None = None,
) -> list[int]:
    """The positions of the `k` passages that best cover the question, in the order picked.

    `scores` are the retriever's, higher for better, on any scale; without them, cosines to the question are used.
    `subqueries` are validated against the candidates, since there is no corpus to retrieve from.
    """
    settings = settings or load_settings()
    presets = resolve_presets(settings)
    if preset not in presets or k < 1 or not question.strip():
        raise InputError(f"Give a question, a k of 1 or more, and one of the presets {', '.join(presets)}.")
    if not len(passages):
        return []
    matching = presets[preset].matching
    embedder = load_embedder(choose_embedder(settings.embedder, None), settings.embedder.runtime)
    vectors, query = embedder.passages(list(passages)), embedder.queries([question])[0]
    scale = measure_scale(embedder)
    relevance = scale.to_question(vectors @ query).astype(float)
    if scores is not None:
        given = np.asarray(scores, float)
        if given.shape != relevance.shape or not np.isfinite(given).all():
            raise InputError(f"Give one finite score for each of the {len(passages)} passages.")
        # The temperature suits cosines, so the scores take on their range.
        relevance = relevance.min() + np.ptp(relevance) * (given - given.min()) / (np.ptp(given) or 1)
    order = best(relevance, len(relevance))
    demands = unit(embedder.queries(list(subqueries) or [question]))
    fit = np.maximum(demands[spread(demands, query, matching.subqueries_kept)] @ vectors[order].T, 0)
    retrieved = [set(best(row, min(matching.validation_depth, len(row) // 4 + 1)).tolist()) for row in fit]
    quality = validate(retrieved, set(range(len(order))), matching.min_subquery_quality)
    pool = Pool(vectors[order], relevance[order], softmax(relevance[order] / matching.temperature), fit, quality, scale)
    return order[choose(pool, k, presets[preset].coverage)[0]].tolist()
