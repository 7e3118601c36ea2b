"""The parts of a question that the passages should cover, and how well each candidate meets each."""

from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array
from ngm_core.config import MatchSettings
from ngm_core.coverage.subqueries import spread, validate
from ngm_core.matching.retrieval.term_matches import TermMatches, clause_fit
from ngm_core.models.embedding.embedder import Embedder
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View


class Demands(NamedTuple):
    texts: list[str]
    fit: Array  # [demands, candidates], in [0, 1]
    quality: Array  # [demands], summing to 1


def clause_demands(question: Question, matches: TermMatches) -> Demands:
    count = len(question.clauses)
    return Demands(question.clauses, clause_fit(question, matches), quality=np.full(count, 1 / count))


def subquery_demands(
    view: View, embedder: Embedder, texts: list[str], question: Question, matches: TermMatches, settings: MatchSettings
) -> Demands:
    """The sub-queries that pass GeoRAG's two filters."""
    is_the_question = len(texts) == 1 and texts == question.clauses
    vectors = question.vector[None] if is_the_question else embedder.queries(texts)
    kept = spread(vectors, question.vector, settings.subqueries_kept)
    retrieved = [set(view.nearest(vectors[each], settings.validation_depth).chunks.tolist()) for each in kept]
    quality = validate(retrieved, set(matches.chunks.tolist()), settings.min_subquery_quality)
    passed = np.array(kept)[quality > 0]
    fit = np.maximum(vectors[passed] @ matches.vectors.T, 0)
    return Demands([texts[each] for each in passed], fit, quality[quality > 0])
