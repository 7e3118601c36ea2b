"""The way in from a question to chunks by its terms' postings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ngm_core.arrays import Array, best, find, over_max, run_starts
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View

_POSTINGS = 6000  # read for one question, shared among its terms
_POSTINGS_OF_A_TERM = 200  # at least


@dataclass(frozen=True)
class LexicalHits:
    """BM25 from the head of each term's postings. Whatever it shortlists is scored again from its full text."""

    chunks: Array  # [chunks], sorted
    weights: Array  # [chunks, terms]

    @classmethod
    def search(cls, view: View, question: Question) -> Self:
        limit = max(_POSTINGS // max(len(question.terms), 1), _POSTINGS_OF_A_TERM)
        postings = view.lexical(question.terms, limit)
        chunks, row = np.unique(postings.chunk, return_inverse=True)
        weights = np.zeros((len(chunks), len(question.terms)), np.float32)
        weights[row, postings.term] = postings.weight * question.idf[postings.term]
        return cls(chunks, weights)

    def top(self, count: int, mask: Array | None = None) -> Array:
        """The best chunks by all the terms, or by those of a [terms] mask."""
        scores = self.weights @ (np.ones(self.weights.shape[1], np.float32) if mask is None else mask)
        order = best(scores, count)
        return self.chunks[order[scores[order] > 0]]


@dataclass(frozen=True)
class DocumentScores:
    """Each document's BM25, by its best chunk for each term, scaled to a maximum of 1."""

    keys: Array  # [documents], sorted
    scores: Array  # [documents + 1]; the last is 0, for a document with none of the terms

    @classmethod
    def of(cls, view: View, hits: LexicalHits) -> Self:
        keys = view.document_keys(hits.chunks)
        if not len(starts := run_starts(keys).nonzero()[0]):
            return cls(keys, np.zeros(1, np.float32))
        order = keys[starts].argsort(kind="stable")
        weights = hits.weights if len(starts) == len(keys) else np.maximum.reduceat(hits.weights, starts)
        return cls(keys[starts][order], np.append(over_max(weights.sum(axis=1))[order], np.float32(0)))

    def __getitem__(self, keys: Array) -> Array:
        return self.scores[find(self.keys, keys)]
