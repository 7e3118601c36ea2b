"""What a scorer chooses among."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ngm_core.arrays import Array
from ngm_core.matching.chains.features.table import Features, tabulate

STOP = -1  # in place of a chunk: the chain is complete


@dataclass(frozen=True)
class Candidates:
    """One row for each, grouped by chain. A chain's first candidate is STOP, except at the first hop."""

    chain: Array  # [candidates]
    chunk: Array  # [candidates]
    features: Array  # [candidates, features]
    names: list[str]  # of the features
    linking_nodes: Callable[[Array], Array] | None = None  # for some rows; a first hop has none

    @classmethod
    def of_one_list(cls, chunks: Array, features: Features) -> Self:
        table = tabulate(features, chunks.shape)
        return cls(chain=np.zeros(len(chunks), int), chunk=chunks, features=table.T, names=list(features))

    def feature(self, name: str) -> Array:
        return self.features[:, self.names.index(name)]


class Step(NamedTuple):
    chunk: int
    via: int  # the node that links it to an earlier step, or NO_LINK


Chain = tuple[Step, ...]


@dataclass(frozen=True)
class RankedChunks:
    """Best first."""

    chunks: Array
    mass: Array  # the probability of the chains through each
    likeliest: dict[int, Chain]  # the chain that ends at each chunk
