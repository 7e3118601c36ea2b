"""The approximate vector index of a large segment: an HNSW graph over 8-bit vectors, mapped like any other array."""

from typing import Any

import numpy as np

from ..arrays import Array

APPROXIMATE_FROM = 30_000  # chunks; below that a scan is as fast
_BLOCK = 65_536


def build_neighbours(vectors: Array) -> Array | None:
    if len(vectors) < APPROXIMATE_FROM:
        return None
    from usearch.index import Index

    graph: Any = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", connectivity=32, expansion_add=128)
    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK]
        graph.add(np.arange(start, start + len(block)), _bytes(block))
    return np.frombuffer(graph.save(), np.uint8)


class Neighbours:
    def __init__(self, stored: Array) -> None:
        from usearch.index import Index

        self._stored = stored  # the graph reads this memory
        graph: Any = Index.restore(stored.data, view=True, enable_key_lookups=False)
        graph.expansion_search = int(3 * len(graph) ** 0.5)  # a larger graph needs a wider search
        self._graph = graph

    def near(self, vector: Array, count: int) -> Array:
        return self._graph.search(_bytes(vector), count, threads=1).keys.astype(np.int64)


def _bytes(vectors: Array) -> Array:
    """Each vector fills the range, which leaves its cosines as they were."""
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=-1, keepdims=True))).astype(np.int8)
