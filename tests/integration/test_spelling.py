"""A slip is mended, and says so. Another thing of nearly the same name is never answered about."""

import random

import numpy as np
import pytest

from ngm_core import Index, load_settings
from ngm_core.config.presets import BUILT_IN
from ngm_core.integrations import langchain, llamaindex
from ngm_core.questions.typos import drop_letter, mistype
from ngm_core.records import NOT_FOUND
from tests.support.api import Api, events
from tests.support.contents import ids
from tests.support.corpora import SMALL_READER, towns

TEXTS = {
    "Henry VII": "Henry VII was born in Pembroke in 1457.",
    "Edward VIII": "Edward VIII was born in Richmond in 1894.",
    "Iran": "The capital of Iran is Tehran.",
    "Mary Stone": "Mary Stone was born in York.",
    "Earnings Per Share": "Earnings Per Share rose to 40 cents.",
    "Staff": "The CEO is Zofia Wróbel.",
    "Garabit viaduct": "The Garabit viaduct was built by Gustave Eiffel.",
    "C": "The kernel is written in C.",
    "C++": "The browser is written in C++.",
    "C#": "The ledger is written in C#.",
}
SLIP = "Who built the Garbit viaduct?"
NOTE = "The documents do not mention 'Garbit', so it was taken to mean 'Garabit'."


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = Index.create(tmp_path_factory.mktemp("names") / "a.ngm", load_settings(llm={"model": SMALL_READER}))
    index.add({"id": title, "title": title, "text": text} for title, text in TEXTS.items())
    return index


@pytest.mark.parametrize(
    ("question", "asked", "found"),
    [
        ("Where was Henry VIII born?", "Henry VIII", "Henry VII"),
        ("Where was King Henry V born?", "King Henry V", "King Henry VII"),
        ("What is the capital of Iraq?", "Iraq", "Iran"),
        ("Where was Mark Stone born?", "Mark Stone", "Mary Stone"),
        ("where was henry viii born", "henry viii", "henry VII"),
        ("What is the capital of iraq?", "iraq", "Iran"),
        ("WHAT IS THE CAPITAL OF IRAQ", "IRAQ", "Iran"),
        ("Who is the CFO?", "CFO", "CEO"),
    ],
)
def test_another_thing_of_nearly_the_same_name_is_not_answered_about(index, question, asked, found):
    for preset in ("default", "hybrid"):
        answer = index.ask(question, preset=preset)
        assert (answer.text, answer.citations) == (NOT_FOUND, [])
        assert answer.notes == [f"The passages mention {found!r}, but not {asked!r}."]


def test_a_real_word_is_searched_for_as_typed(index):
    result = index.search("What were the earnings in Peru?")
    assert not any(each.is_slip for each in result.lookalikes) and result.demands == [result.query]
    assert index.ask("Where was Henry VII born?").text == "Pembroke"


@pytest.mark.parametrize("typed", ["Garbit", "Garaibt", "Garrabit", "Garebit"])
def test_an_answer_about_a_mended_name_says_so(index, typed):
    answer = index.ask(f"Who built the {typed} viaduct?")
    assert answer.text == f'Taking "{typed}" to mean "Garabit": Gustave Eiffel'
    turns = [{"role": "user", "content": answer.query}, {"role": "assistant", "content": answer.text}]
    assert index.search("Where was he born?", history=turns).query == "Where was Gustave Eiffel born?"


def test_only_visible_documents_decide(index):
    assert (
        index.search(SLIP, where={"doc_id": "Iran"}).notes == index.search("Who built the Millau viaduct?").notes == []
    )


def test_notes_reach_every_interface(index):
    assert all(NOTE in index.search(SLIP, preset=each).notes for each in BUILT_IN if each != "overview")
    with Api(index) as api:
        assert [api.tool("admin", tool, query=SLIP)["structuredContent"]["notes"] for tool in ("search", "ask")] == [
            [NOTE]
        ] * 2
        for stream in (False, True):
            chat = {"model": "c", "messages": [{"role": "user", "content": SLIP}], "stream": stream}
            assert f'\\n\\n{NOTE}"' in api.call("admin", "POST", "/v1/chat/completions", json=chat).text
        _, *pieces, (_, answer) = events(api.call("admin", "POST", "/v1/ask", json={"query": SLIP, "stream": True}))
    assert "".join(text for _, text in pieces) == answer["text"] and answer["text"].startswith("Taking")
    for retriever in (langchain.NgmRetriever(index=index).invoke, llamaindex.NgmRetriever(index).retrieve):
        assert retriever(SLIP)[0].metadata["notes"] == NOTE


@pytest.mark.parametrize("slip", [drop_letter, mistype])
def test_both_hops_are_found_from_a_misspelt_name(towns_index, slip):
    rng, (records, questions) = random.Random(0), towns(150)
    names = {each["id"]: each["title"].split()[0] for each in records}
    found = [
        set(gold) <= set(ids(towns_index.search(text.replace(names[gold[0]], slip(names[gold[0]], rng)))))
        for text, gold, _ in questions[:40]
    ]
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("language", ["C", "C++", "C#"])
def test_c_and_its_namesakes_are_three_terms_and_three_nodes(index, language):
    assert (
        ids(index.search(language, preset="bm25"))
        == [each.doc_id for each in index.entity(language).documents]
        == [language]
    )
