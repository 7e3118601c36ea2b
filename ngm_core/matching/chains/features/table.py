"""Features by name, and as a matrix."""

import numpy as np

from ngm_core.arrays import Array

Features = dict[str, Array | float]  # a plain number is the same for every candidate


def tabulate(features: Features, shape: tuple[int, ...]) -> Array:
    """[features, *shape]"""
    table = np.empty((len(features), *shape), np.float32)
    for row, values in enumerate(features.values()):
        table[row] = values
    return table
