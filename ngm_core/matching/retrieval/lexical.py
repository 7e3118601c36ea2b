"""The two ways in from a question to chunks: its terms' postings, and its vector's neighbours."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ngm_core.arrays import Array, best, distinct, over_max, run_starts
from ngm_core.questions.parsing import Question
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.view import View

_POSTINGS = 6000  # read for one question, shared among its terms
_POSTINGS_OF_A_TERM = 200  # at least
_SCANNED = 8192  # a filter that leaves no more chunks is searched exactly


@dataclass(frozen=True)
class Lexical:
    """BM25 from the head of each term's postings. Whatever it shortlists is scored again from its full text."""

    chunks: Array  # [n], sorted
    weights: Array  # [n, terms]

    @classmethod
    def search(cls, view: View, question: Question) -> Self:
        limit = max(_POSTINGS // max(len(question.terms), 1), _POSTINGS_OF_A_TERM)
        term, chunk, weight = view.postings(view.snapshot.term_chunks, question.terms, limit)
        chunks, row = np.unique(chunk, return_inverse=True)
        weights = np.zeros((len(chunks), len(question.terms)), np.float32)
        weights[row, term] = weight * question.idf[term]
        return cls(chunks, weights)

    def top(self, count: int, mask: Array | None = None) -> Array:
        scores = self.weights @ (np.ones(self.weights.shape[1], np.float32) if mask is None else mask)
        order = best(scores, count)
        return self.chunks[order[scores[order] > 0]]


def document_scores(snapshot: Snapshot, lexical: Lexical) -> tuple[Array, Array]:
    """Sorted document keys, and each document's BM25 by its best chunk for each term, scaled to a maximum of 1."""
    keys = snapshot.doc_keys[lexical.chunks]
    if not len(starts := run_starts(keys).nonzero()[0]):
        return keys, np.zeros(1, np.float32)
    order = keys[starts].argsort(kind="stable")
    scores = lexical.weights if len(starts) == len(keys) else np.maximum.reduceat(lexical.weights, starts)
    return keys[starts][order], np.append(over_max(scores.sum(axis=1))[order], 0)


def nearest(view: View, vector: Array, count: int) -> tuple[Array, Array]:
    """The nearest chunks and their cosines, best first."""
    snapshot, total = view.snapshot, len(view.snapshot.lengths)
    if view.size > _SCANNED and snapshot.codes:
        bits = (
            None
            if view.allowed is None
            else view.remembered("bits", partial(np.packbits, view.allowed, bitorder="little"))
        )
        if found := snapshot.codes.near(vector, count, bits):
            delta = np.arange(len(snapshot.segments[0]["lengths"]), total)
            seen = view.allows(delta)
            cosines = [found[1], *((segment["vectors"] @ vector)[seen] for segment in snapshot.segments[1:])]
            return _best(np.concatenate([found[0], delta[seen]]), np.concatenate(cosines), count)
    if 4 * view.size < total:
        blocks = np.array_split(view.chunks, view.size // _SCANNED + 1)
        return _best(view.chunks, np.concatenate([snapshot.vectors[block] @ vector for block in blocks]), count)
    scanned = np.concatenate([segment["vectors"] @ vector for segment in snapshot.segments])
    return _best(view.chunks, scanned if view.allowed is None else scanned[view.chunks], count)


def _best(chunks: Array, cosines: Array, count: int) -> tuple[Array, Array]:
    order = best(cosines, count)
    return chunks[order], cosines[order]


def union(*shortlists: Array) -> Array:
    return distinct(np.concatenate(shortlists))
