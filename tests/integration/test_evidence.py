"""Copies, questions that the corpus cannot answer, and questions about all of it."""

import pytest

from ngm_core import Index, load_settings
from ngm_core.records import NOT_FOUND
from tests.support.contents import ids
from tests.support.corpora import SMALL_READER, TWO_HOPS, towns

TOPICS = {
    "Cooking": ["Simmer the soup with onion", "Bake the bread with rye flour", "Roast the beef with garlic"],
    "Football": ["The striker scored a penalty", "The keeper saved the free kick", "The referee stopped the match"],
    "Astronomy": ["The telescope found a comet", "The moon orbits the planet", "The star became a supernova"],
}


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    index = Index.create(tmp_path_factory.mktemp("topics") / "a.ngm", load_settings(llm={"model": SMALL_READER}))
    index.add(
        {"text": f"{line} on day {day}, says the {topic} Club.", "topic": topic}
        for topic, lines in TOPICS.items()
        for line in lines
        for day in range(2)
    )
    return index


def test_thorough_finds_both_hops(bridges):
    result = bridges.search(TWO_HOPS, 2, preset="thorough")
    assert set(ids(result)) == {"clifton", "brunel"}
    assert result.passages[0].score != bridges.search(TWO_HOPS).passages[0].score


def test_copies_do_not_crowd_out_the_second_hop(tmp_path):
    records, questions = towns(30)
    index = Index.create(tmp_path / "a", load_settings(presets={"top": {"coverage": {"method": "top"}}}))
    index.add(
        each | {"id": f"{each['id']}~{at}", "text": each["text"] + " ." * at} for each in records for at in range(3)
    )

    def complete(preset):
        found = (
            {name.partition("~")[0] for name in ids(index.search(text, 2, preset=preset))} for text, _, _ in questions
        )
        return sum(each == set(gold) for each, (_, gold, _) in zip(found, questions, strict=True))

    assert complete("default") >= 27 and complete("top") < 15


@pytest.mark.parametrize("question", ["Who won the World Cup in 1998?", "how do i reset my password"])
def test_a_question_that_the_evidence_does_not_cover_is_refused(bridges, question):
    answer = bridges.ask(question)
    assert (answer.text, answer.citations, answer.usage.prompt_tokens) == (NOT_FOUND, [], 0)
    assert answer.passages


def test_a_broad_question_spans_the_corpus(topics, llm):
    answer = topics.ask("What are the main themes?", 3)
    assert answer.broad and {each.metadata["topic"] for each in answer.passages} == set(TOPICS)
    assert all(f"{topic} Club" in answer.text for topic in TOPICS) and len(answer.citations) == 3
    assert "Football" not in repr(topics.search("Give an overview", where={"topic": "Cooking"}).demands)
    llm.reply = lambda prompt: "Food [1], sport [2] and the sky [3]." if "full answer" in prompt else "Short."
    writer = Index.open(topics.path, load_settings(llm={"base_url": llm.url, "model": "m"}))
    assert len(writer.ask("What are the main themes?").citations) == 3
