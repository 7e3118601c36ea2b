from types import SimpleNamespace

import pytest

from ngm_core.evaluation import metrics
from ngm_core.questions.labels import GoldEvidence


def test_metrics():
    assert metrics.f1("The river Olm", ["Olm", "a lake"]) == pytest.approx(2 / 3)
    assert metrics.f1("no way", ["no"]) == 0
    assert metrics.exact_match("the Olm.", ["Olm"]) == 1
    assert metrics.recall(["a", "a", "c"], ["a", "b"]) == metrics.reciprocal_rank(["c", "a"], ["a", "b"]) == 0.5


def test_evidence_counts_in_its_own_document_however_it_is_cut_but_only_within_the_budget():
    def found(*passages, k=2):
        gold = [GoldEvidence("a", ["Never said.", "The tenant repairs the roof and the drains."])]
        return metrics.evidence_found([SimpleNamespace(doc_id=name, text=text) for name, text in passages], gold, k)

    halves = ("a", "THE TENANT repairs the"), ("a", "roof,\nand the drains")
    assert found(*halves) == 1
    assert found(*halves, k=1) == found(("b", "The tenant repairs the roof and the drains.")) == 0
    assert found(("a", "x" * 2000), ("a", "The tenant repairs the roof and the drains.")) == 0
