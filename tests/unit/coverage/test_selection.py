import runpy
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngm_core import select_passages
from ngm_core.arrays import softmax, unit
from ngm_core.config import CoverageSettings
from ngm_core.coverage.demand import Pool, demand_product
from ngm_core.coverage.facility import covered, greedy
from ngm_core.coverage.subqueries import spread, validate
from ngm_core.coverage.transport import sinkhorn_distances, sinkhorn_greedy
from tests.support.contents import ids
from tests.support.corpora import TWO_HOPS
from tests.support.places import ROOT


def instance(seed):
    rng = np.random.default_rng(seed)
    return rng.random(6), rng.random((6, 8)) ** 3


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
        sinkhorn_distances(demand, cost[None, :, picks], CoverageSettings())[0] for picks in ([0], [0, 0], [0, 1])
    )
    assert alone == pytest.approx(0.1) == duplicate
    assert both == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_sinkhorn_selection_picks_what_the_literal_loop_does(seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.normal(size=(4, 16))[rng.integers(4, size=25)] + 0.6 * rng.normal(size=(25, 16)))
    weights, cosines = softmax(-np.sort(rng.random(25)) * 4), vectors @ vectors.T
    literal = runpy.run_path(str(ROOT / "benchmarks" / "sinkhorn.py"))["literal_loop"]
    assert sinkhorn_greedy(weights, cosines, 4, CoverageSettings())[0] == literal(
        weights, cosines, 4, CoverageSettings()
    )


def test_each_axis_of_the_demand_can_be_switched_off():
    pool = Pool(np.eye(3), np.zeros(3), np.array([0.5, 0.5, 0.0]), np.array([[0.1, 0.3, 0.6]]), np.ones(1))
    assert demand_product(pool, CoverageSettings()) == pytest.approx([0.25, 0.75, 0])
    assert demand_product(pool, CoverageSettings(demand_exponent=0)) == pytest.approx([0.5, 0.5, 0])
    assert demand_product(pool, CoverageSettings(prior_exponent=0)) == pytest.approx([0.1, 0.3, 0.6])


def test_subqueries_are_spread_and_validated():
    vectors = unit(np.array([[1, 0.0], [1, 0.01], [0, 1], [1, 1]]))
    assert spread(vectors, vectors[0], 3) == [0, 2, 3]
    twin, other_twin, novel, stray = validate([{1, 2}, {1, 2}, {3, 4}, {8, 9}], {1, 2, 3, 4}, 0.05)
    assert novel > twin == other_twin > stray == 0
    assert twin + other_twin + novel == pytest.approx(1)


@pytest.mark.parametrize("preset", ["georag", "default", "mmr", "dpp"])
def test_selecting_from_another_retrievers_candidates(preset):
    river, clocks = "The river Olm runs through Kestrany.", "Kestrany is known for its clocks."
    passages, question = (
        ["Zebras graze.", river, river, river, clocks],
        "What river is at Kestrany, and what is it known for?",
    )
    picks = select_passages(
        question, passages, 2, scores=[0, 90, 90, 90, 85], subqueries=[river, clocks], preset=preset
    )
    assert picks == [1, 4]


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
