import numpy as np
import rank_bm25

from ngm_core import Index, load_settings
from ngm_core.matching.retrieval.baselines import reference_bm25
from ngm_core.matching.retrieval.lexical import LexicalHits
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.questions.parsing import read_question
from tests.support.contents import ids

QUESTION = "Which railway tunnel or harbour is near Bristol?"


def test_fast_bm25_equals_rank_bm25(bridges):
    view = bridges.published.view()
    question = read_question(QUESTION, np.zeros(384), view)
    expected = reference_bm25(view).get_scores(question.terms.tolist())
    assert (expected > 0).sum() > 5
    np.testing.assert_allclose(match_terms(view, question, view.chunks).bm25.sum(axis=1), expected, rtol=1e-5)
    lexical = LexicalHits.search(view, question)
    np.testing.assert_allclose(lexical.weights.sum(axis=1), expected[lexical.chunks], rtol=1e-5)


def test_the_bm25_preset_ranks_as_rank_bm25_does_without_building_it(bridges, monkeypatch):
    built, build = [], rank_bm25.BM25Okapi
    monkeypatch.setattr(rank_bm25, "BM25Okapi", lambda corpus: built.append(len(corpus)) or build(corpus))
    found = ids(Index.open(bridges.path).search(QUESTION, preset="bm25"))
    assert not built
    reference = Index.open(bridges.path, load_settings(presets={"bm25": {"matching": {"pool": "rank-bm25"}}}))
    assert found == ids(reference.search(QUESTION, preset="bm25")) == ids(reference.search(QUESTION, preset="bm25"))
    assert len(built) == 1
