"""Okapi BM25, with rank-bm25's constants."""

import numpy as np

from ngm_core.arrays import Array

K1, B = 1.5, 0.75
MIN_IDF = 0.1  # Okapi's IDF is negative for a term in most chunks, which in a small corpus is any term


def idf(chunks_with_term: Array, chunks: int) -> Array:
    return np.maximum(np.log((chunks - chunks_with_term + 0.5) / (chunks_with_term + 0.5)), MIN_IDF).astype(np.float32)


def highest_idf(chunks: int) -> float:
    """Somewhat above that of any term."""
    return float(np.log(chunks + 100))


def saturate(counts: Array, lengths: Array, mean_length: float) -> Array:
    """A term's weight in a text, before the IDF."""
    counts = counts.astype(np.float32)
    return counts * (K1 + 1) / (counts + (K1 * (1 - B) + lengths.astype(np.float32) * (K1 * B / mean_length)))
