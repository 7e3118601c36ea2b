"""Compares the matcher's signals on names that training never saw, and fits their weights."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array
from ngm_core.execution.spill import load
from ngm_core.store.manifest import Manifest
from ngm_core.store.table import vector_matrix
from ngm_core.training.gine.pairs import KINDS, as_question, first_node_signals, training_view

TOP = 5
# Weights on a grid. Each signal keeps some weight, since real questions need all three.
_TENTHS = np.array([each for each in product(range(1, 9), repeat=3) if sum(each) == 10], np.float32) / 10
GRIDS = {
    "levenshtein + bm25": np.array([[share, 10 - share, 0] for share in range(1, 10)], np.float32) / 10,
    "lightgcn": _TENTHS,
    "gine": _TENTHS,
}
_NOT_SHORTLISTED = 1000


@dataclass(frozen=True)
class Rank:
    root: Path
    manifest: Manifest

    @np.errstate(invalid="ignore")  # as in Matcher.match
    def __call__(self, path: str) -> dict[str, list[list[int]]]:
        """For each set of signals, [pairs, weights]: how many nodes come before the right one."""
        view, pairs = training_view(self.root, self.manifest), load(path)
        ranks: dict[str, list[list[int]]] = {name: [] for name in GRIDS}
        for pair, vector in zip(pairs.drop_columns("vector").to_pylist(), vector_matrix(pairs["vector"]), strict=True):
            question = as_question(view, pair["text"], vector, pair["graph"])
            for name, grid in GRIDS.items():
                nodes, signals = first_node_signals(view, question, grid[0], name == "gine")
                order = (-signals @ grid.T).argsort(axis=0, kind="stable")
                is_right = nodes[order] == pair["positive"]
                ranks[name].append(
                    is_right.argmax(axis=0).tolist() if is_right.any() else [_NOT_SHORTLISTED] * len(grid)
                )
        return ranks


def compare(
    paths: list[str], ranked: list[dict[str, list[list[int]]]]
) -> tuple[dict[str, dict[str, float]], dict[str, list[float]]]:
    """Top-5 misses in percent, and the fitted weights. Each half of the names is scored with the other's weights."""
    pairs = pa.concat_tables(map(load, paths))
    kinds, half = np.array(pairs["kind"].to_pylist()), pairs["positive"].to_numpy() % 2 == 0
    misses, weights = {}, {}
    for name, grid in GRIDS.items():
        ranks = np.array([row for each in ranked for row in each[name]])
        missed = np.where(half, ranks[:, _best(ranks[~half])], ranks[:, _best(ranks[half])]) >= TOP
        groups = {kind: kinds == kind for kind in KINDS[1:]} | {"all": kinds != KINDS[0]}
        misses[name] = {kind: round(100 * float(missed[rows].mean()), 1) for kind, rows in groups.items() if rows.any()}
        weights[name] = grid[_best(ranks)].astype(float).round(2).tolist()
    return misses, weights


def _best(ranks: Array) -> int:
    return int((1 / (1 + ranks) + (ranks < TOP)).sum(axis=0).argmax())
