"""LightGCN: message passing with no parameters. Sparse products do it, so that indexing needs no torch."""

import numpy as np
from scipy import sparse

from ngm_core.arrays import Array

LAYERS = 2


def normalised_adjacency(heads: Array, tails: Array, size: int) -> sparse.csr_array:
    """Symmetric, each pair of nodes once, with entries 1 / sqrt(degree * degree)."""
    ends = np.concatenate([heads, tails]), np.concatenate([tails, heads])
    adjacency = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), shape=(size, size))
    degrees = np.diff(adjacency.indptr)
    scale = 1 / np.sqrt(np.maximum(degrees, 1), dtype=np.float32)
    adjacency.data[:] = scale.repeat(degrees) * scale[adjacency.indices]
    return adjacency


def propagate(adjacency: sparse.csr_array, features: Array) -> Array:
    """The mean of all layers. Layer 0 is among them, or an isolated node would get a zero vector."""
    total, layer = features.copy(), features
    for _ in range(LAYERS):
        layer = adjacency @ layer
        total += layer
    return total / (LAYERS + 1)
