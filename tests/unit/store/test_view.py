"""Whatever is asked of a filtered view, it gives what the whole index gives for those chunks, and no other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

WORDS = ["firm", "town", "clocks", "river", "1810", "1811", "rope"]
filters = st.builds(lambda year: {"year": {"lt": year}}, st.integers(1802, 1950))


@settings(max_examples=15)
@given(filters, st.integers(1, 30))
def test_the_filter_applies_before_the_limit(towns_index, where, limit):
    whole, view = towns_index.published.view(), towns_index.published.view(where)
    assert all(chunk.metadata()["year"] < where["year"]["lt"] for chunk in view.read(view.chunks))
    for term in whole.find_terms(WORDS)[:, None]:
        expected = [chunk for chunk in whole.lexical(term).chunk if chunk in view.chunks]
        assert view.lexical(term, limit).chunk.tolist() == expected[:limit]
        assert view.sharing(term, limit).chunk.tolist() == (expected if 1 < len(expected) <= limit else [])

    vector = whole.vectors(whole.chunks[:1])[0]
    cosines = np.sort(view.vectors(view.chunks) @ vector)[::-1]
    np.testing.assert_allclose(view.nearest(vector, limit).cosines, cosines[:limit], atol=1e-6)

    nodes = np.arange(whole.graph.stored_nodes)
    assert np.isin(view.mentioning(nodes, limit).chunk, view.chunks).all()
    assert np.isin(view.graph.edge_chunks(view.graph.edges(nodes).edge), view.chunks).all()


def test_a_hidden_chunk_cannot_be_read_by_its_number(towns_index):
    view = towns_index.published.view({"doc_id": "firm1"})
    hidden = towns_index.published.view({"doc_id": "firm2"}).chunks
    for read in (view.read, view.read_encoded, view.read_terms, view.vectors, view.graph.mentions):
        with pytest.raises(LookupError):
            read(hidden)


def test_another_filter_stays_within_the_scope(towns_index):
    view = towns_index.published.view({"doc_id": "firm1"}, scope={"year": {"lt": 1803}})
    assert view.with_filter(None).size == 3 and view.with_filter({"doc_id": "firm9"}).is_empty
