import pytest

from ngm_core.evaluation import metrics


def test_metrics():
    assert metrics.f1("The river Olm", ["Olm", "a lake"]) == pytest.approx(2 / 3)
    assert metrics.f1("no way", ["no"]) == 0
    assert metrics.exact_match("the Olm.", ["Olm"]) == 1
    assert metrics.recall(["a", "a", "c"], ["a", "b"]) == metrics.reciprocal_rank(["c", "a"], ["a", "b"]) == 0.5
