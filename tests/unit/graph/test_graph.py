import numpy as np
import pytest

from ngm_core.graph.extraction import Relation, extract
from ngm_core.graph.names import name_spans
from ngm_core.graph.roles import Role
from ngm_core.text.words import name_key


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
    found = extract("June (band)", "", ["They moved from Chicago to New York."], 0)
    assert found.mentions[0][:3] == ("June", 0, Role.TITLE)
    assert Relation("June", "Chicago", "They moved from") in found.relations
    assert Relation("Chicago", "New York", "to") in found.relations


def test_names_merge_by_case_and_accents_but_never_by_edit_distance():
    assert name_key("SÃO PAULO") == name_key("Sao  Paulo") == name_key("Sa\u0303o-Paulo")
    assert name_key("Henry VII") != name_key("Henry VIII")


def test_a_new_title_links_an_old_chunk(empty):
    empty.add({"id": "old", "text": "She was treated with physostigmine."})
    empty.add({"id": "new", "title": "Physostigmine", "text": "It comes from the Calabar bean."})
    view = empty.published.view()
    assert len(view.mentioning(view.graph.find(np.array([name_key("physostigmine")])), 10).chunk) == 2
