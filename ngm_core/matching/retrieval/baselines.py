"""Pools without the graph: BM25, dense, and their mean. Each gives chunks and scores, best first."""

from typing import Any

import numpy as np

from ngm_core.arrays import Array, best, over_max, union
from ngm_core.matching.retrieval.lexical import LexicalHits
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View
from ngm_core.text.words import content_tokens

_DEPTH = 100


def bm25_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    """From all the postings of the question's terms."""
    postings = view.lexical(question.terms)
    scores = np.bincount(postings.chunk, postings.weight * question.idf[postings.term])
    sharing = scores.nonzero()[0]
    chunks = sharing[best(scores[sharing], size)]
    return chunks, over_max(scores[chunks])


def rank_bm25_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    """By rank-bm25, which holds the whole corpus as Python objects: the reference in `ngm eval`."""
    corpus, terms = view.with_filter(None), view.find_terms(content_tokens(question.text))
    sharing = np.sort(bm25_pool(view, question, view.size)[0])
    scores = reference_bm25(corpus).get_scores(terms[terms >= 0].tolist())[corpus.chunks.searchsorted(sharing)]
    order = best(scores, size)
    return sharing[order], over_max(np.maximum(scores[order], 0))


def dense_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    chunks, cosines = view.nearest(question.vector, size)
    return chunks, view.manifest.scale.to_question(cosines)


def hybrid_pool(view: View, question: Question, size: int) -> tuple[Array, Array]:
    depth = max(size, _DEPTH)
    nearest = view.nearest(question.vector, depth)
    matches = match_terms(view, question, union(nearest.chunks, LexicalHits.search(view, question).top(depth)))
    dense = over_max(np.maximum(matches.vectors @ question.vector - nearest.cosines[-1], 0))
    scores = (over_max(matches.bm25.sum(axis=1)) + dense) / 2
    order = best(scores, size)
    return matches.chunks[order], scores[order]


POOLS = {"bm25": bm25_pool, "rank-bm25": rank_bm25_pool, "dense": dense_pool, "hybrid": hybrid_pool}


def reference_bm25(view: View) -> Any:
    """It scores the view's chunks, in their order."""

    def build() -> Any:
        from rank_bm25 import BM25Okapi

        documents = np.split(view.read_terms(view.chunks).tokens, view.lengths(view.chunks).cumsum()[:-1])
        return BM25Okapi([document.tolist() or [-1] for document in documents])

    return view.remembered("rank-bm25", build)
