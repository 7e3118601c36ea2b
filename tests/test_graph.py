import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import LGConv
from torch_geometric.utils import to_undirected

from ngm_core.gnn.lightgcn import normalised_adjacency, propagate
from ngm_core.graph.extraction import Relation, extract
from ngm_core.graph.names import name_spans
from ngm_core.graph.roles import Role
from ngm_core.store.published import Published
from ngm_core.words import as_columns, name_key, phrase_keys, words


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("In Bristol, the Bank of England met J. T. Doe.", ["Bristol", "Bank of England", "J. T. Doe"]),
        ("However, Émile Zola's book sold in São Paulo.", ["Émile Zola", "São Paulo"]),
        ("It was shown with Henry VIII and the WHO.", ["Henry VIII", "WHO"]),
        ("南はカンボジア、東はベトナム。", ["カンボジア", "ベトナム"]),
    ],
)
def test_names(sentence, names):
    assert [sentence[start:end] for start, end in name_spans(sentence)] == names


def test_edges_carry_the_words_between_names():
    found = extract("June (band)", "", ["They moved from Chicago to New York."], True)
    assert found.mentions[0][:3] == ("June", 0, Role.TITLE)
    assert Relation("June", "Chicago", "They moved from") in found.relations
    assert Relation("Chicago", "New York", "to") in found.relations


def test_names_merge_by_case_and_accents_but_never_by_edit_distance():
    assert name_key("SÃO PAULO") == name_key("Sao  Paulo") == name_key("Sa\u0303o-Paulo")
    assert name_key("Henry VII") != name_key("Henry VIII")


@given(st.lists(st.sampled_from(["the", "Old", "mill", "Évora", "9"]), min_size=1, max_size=8))
def test_running_text_gives_the_keys_that_names_have(tokens):
    keys = phrase_keys(as_columns(words(" ".join(tokens)))[0], 8)
    for start in range(len(tokens)):
        assert keys[len(tokens) - start - 1, start] == name_key(" ".join(tokens[start:]))


def test_a_new_title_links_an_old_chunk(empty):
    empty.add({"id": "old", "text": "She was treated with physostigmine."})
    empty.add({"id": "new", "title": "Physostigmine", "text": "It comes from the Calabar bean."})
    snapshot = Published(empty.path).latest()[1]
    assert snapshot.node_chunks.lengths(snapshot.nodes.find(np.array([name_key("physostigmine")]))) == [2]


def test_lightgcn_equals_torch_geometric_and_keeps_isolated_nodes():
    chance = np.random.default_rng(0)
    heads, tails = chance.integers(0, 10, 40), chance.integers(10, 19, 40)  # with repeats; node 19 is isolated
    features = chance.normal(size=(20, 6)).astype(np.float32)
    edges = to_undirected(torch.tensor(np.stack([heads, tails])))
    layers = [torch.tensor(features)]
    for _ in range(2):
        layers.append(LGConv()(layers[-1], edges))
    ours = propagate(normalised_adjacency(heads, tails, 20), features)
    np.testing.assert_allclose(ours, torch.stack(layers).mean(0), atol=1e-5)
    np.testing.assert_allclose(ours[19], features[19] / 3)
