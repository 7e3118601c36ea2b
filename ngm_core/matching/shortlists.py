"""The two ways in from a question to chunks: its terms' postings, and its vector's neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array, best, distinct
from ..store.snapshot import View
from .question import Question

_POSTINGS = 6000  # read for one question, shared among its terms


@dataclass(frozen=True)
class Lexical:
    """BM25 from the head of each term's postings. Whatever it shortlists is scored again from its full text."""

    chunks: Array  # [n], sorted
    weights: Array  # [n, terms]

    @classmethod
    def search(cls, view: View, question: Question, budget: int = _POSTINGS) -> Self:
        limit = max(budget // max(len(question.terms), 1), 200)
        term, chunk, weight = view.postings(view.snapshot.term_chunks, question.terms, limit)
        chunks, row = np.unique(chunk, return_inverse=True)
        weights = np.zeros((len(chunks), len(question.terms)), np.float32)
        weights[row, term] = weight * question.idf[term]
        return cls(chunks, weights)

    def top(self, count: int, mask: Array | None = None) -> Array:
        scores = self.weights @ (np.ones(self.weights.shape[1], np.float32) if mask is None else mask)
        order = best(scores, count)
        return self.chunks[order[scores[order] > 0]]


def nearest(view: View, vector: Array, count: int) -> tuple[Array, Array]:
    """The nearest chunks and their cosines, best first."""
    cosines = np.concatenate([segment["vectors"] @ vector for segment in view.snapshot.segments])
    if view.allowed is None:
        chunks = best(cosines, count)
    else:
        allowed = view.allowed.nonzero()[0]
        chunks = allowed[best(cosines[allowed], count)]
    return chunks, cosines[chunks]


def union(*shortlists: Array) -> Array:
    return distinct(np.concatenate(shortlists))
