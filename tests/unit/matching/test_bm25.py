import numpy as np

from ngm_core import Index, load_settings
from ngm_core.matching.retrieval.baselines import reference_bm25
from ngm_core.matching.retrieval.lexical import Lexical
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.questions.parsing import read_question
from ngm_core.store.published import Published
from tests.support.contents import ids


def test_fast_bm25_equals_rank_bm25(bridges):
    snapshot = Published(bridges.path).latest()[1]
    question = read_question("Which railway tunnel or harbour is near Bristol?", np.zeros(384), snapshot.view())
    expected = reference_bm25(snapshot).get_scores(question.terms.tolist())
    assert (expected > 0).sum() > 5
    np.testing.assert_allclose(
        Reading(snapshot.view(), question, np.arange(len(expected))).bm25.sum(axis=1), expected, rtol=1e-5
    )
    lexical = Lexical.search(snapshot.view(), question)
    np.testing.assert_allclose(lexical.weights.sum(axis=1), expected[lexical.chunks], rtol=1e-5)


def test_the_bm25_preset_ranks_as_rank_bm25_does_without_building_it(bridges):
    question = "Which railway tunnel or harbour is near Bristol?"
    reference_bm25.cache_clear()
    found = ids(bridges.search(question, preset="bm25"))
    assert reference_bm25.cache_info().misses == 0
    reference = Index.open(bridges.path, load_settings(presets={"bm25": {"matching": {"pool": "rank-bm25"}}}))
    assert found == ids(reference.search(question, preset="bm25")) and reference_bm25.cache_info().misses == 1
