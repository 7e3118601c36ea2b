"""Pools without the graph: BM25, dense, and their mean. Each gives chunks and scores, best first."""

from functools import lru_cache
from typing import Any

import numpy as np

from ngm_core.arrays import Array, best, over_max
from ngm_core.matching.retrieval.lexical import Lexical, nearest, union
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.questions.parsing import Question
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.view import View
from ngm_core.text.words import terms

_DEPTH = 100


def bm25_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    """From all the postings of the question's terms."""
    lists = view.snapshot.term_chunks
    term, chunk, weight = view.postings(lists, question.terms, lists.lengths(question.terms))
    scores = np.bincount(chunk, weight * question.idf[term])
    sharing = scores.nonzero()[0]
    chunks = sharing[best(scores[sharing], size)]
    return chunks, over_max(scores[chunks])


def rank_bm25_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    """By rank-bm25, which holds the whole corpus as Python objects: the reference in `ngm eval`."""
    numbers = view.snapshot.terms.find(np.array(terms(question.text), np.int64))
    scores = reference_bm25(view.snapshot).get_scores(numbers[numbers >= 0].tolist())
    sharing = np.sort(bm25_pool(view, question, view.size)[0])
    chunks = sharing[best(scores[sharing], size)]
    return chunks, over_max(np.maximum(scores[chunks], 0))


def dense_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    chunks, cosines = nearest(view, question.vector, size)
    return chunks, view.snapshot.manifest.scale.to_question(cosines)


def hybrid_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    depth = max(size, _DEPTH)
    by_vector, cosines = nearest(view, question.vector, depth)
    reading = Reading(view, question, union(by_vector, Lexical.search(view, question).top(depth)))
    dense = over_max(np.maximum(reading.vectors @ question.vector - cosines[-1], 0))
    scores = (over_max(reading.bm25.sum(axis=1)) + dense) / 2
    order = best(scores, size)
    return reading.chunks[order], scores[order]


POOLS = {"bm25": bm25_pool, "rank-bm25": rank_bm25_pool, "dense": dense_pool, "hybrid": hybrid_pool}


@lru_cache(maxsize=1)
def reference_bm25(snapshot: Snapshot) -> Any:
    from rank_bm25 import BM25Okapi

    chunks = np.arange(len(snapshot.lengths))
    _, tokens = snapshot.sentence_terms.gather(np.arange(snapshot.sentence_counts[chunks].sum()))
    documents = np.split(tokens, snapshot.lengths[chunks].cumsum()[:-1])
    return BM25Okapi([document.tolist() or [-1] for document in documents])
