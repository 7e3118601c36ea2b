from itertools import combinations

import numpy as np
import pytest
from conftest import TWO_HOPS, ids
from hypothesis import given
from hypothesis import strategies as st

from ngm_core.config import CoverageSettings
from ngm_core.coverage.facility import covered, greedy
from ngm_core.coverage.transport import sinkhorn_distance


def instance(seed):
    chance = np.random.default_rng(seed)
    return chance.random(6), chance.random((6, 8)) ** 3


@given(st.integers(0, 10**6), st.permutations(range(8)), st.integers(0, 7), st.integers(0, 7))
def test_the_objective_is_monotone_and_submodular(seed, order, one, other):
    weights, affinity = instance(seed)
    small, large = (order[:size] for size in sorted([one, other]))
    gains = [
        covered(weights, affinity, [*picks, order[-1]]) - covered(weights, affinity, picks) for picks in (small, large)
    ]
    assert gains[0] + 1e-12 >= gains[1] >= 0


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_greedy_is_within_its_bound_of_brute_force(seed, k):
    weights, affinity = instance(seed)
    optimum = max(covered(weights, affinity, list(picks)) for picks in combinations(range(8), k))
    assert covered(weights, affinity, greedy(weights, affinity, k)) >= (1 - 1 / np.e) * optimum


def test_the_missing_point_beats_a_duplicate():
    demand, cost = np.array([0.9, 0.1]), np.array([[0.0, 1.0], [1.0, 0.0]])
    alone, duplicate, both = (
        sinkhorn_distance(demand, cost[:, picks], CoverageSettings()) for picks in ([0], [0, 0], [0, 1])
    )
    assert alone == pytest.approx(0.1) == duplicate
    assert both == pytest.approx(0, abs=1e-6)


def test_the_coverage_figure_comes_on_request_and_falls_with_k(bridges):
    assert bridges.search(TWO_HOPS).coverage is None
    one, five = (bridges.search(TWO_HOPS, k, coverage=True).coverage for k in (1, 5))
    assert one > five >= 0


def test_copies_do_not_crowd_out_the_second_hop(empty):
    firm = "Dorval Works makes clocks. The firm was founded in Kestrany in 1820."
    empty.add(
        [{"id": f"copy{number}", "title": "Dorval Works", "text": firm + " " * number} for number in range(4)]
        + [{"id": "town", "title": "Kestrany", "text": "Kestrany is a market town. It stands on the river Olm."}]
    )
    assert "town" in ids(empty.search("Which river runs through the town where Dorval Works was founded?", k=2))
