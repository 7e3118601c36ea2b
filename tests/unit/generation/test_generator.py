import pytest

from ngm_core import NgmError
from tests.support.corpora import EXAMPLES, TWO_HOPS
from tests.support.processes import free_port
from tests.support.scripted_llm import with_llm


@pytest.mark.parametrize("budget", [80, 150, 1500])
def test_citations_point_only_at_text_that_was_in_the_context(bridges, llm, budget):
    llm.reply = lambda _: "<think>[4]</think> Portsmouth [1, 2][3][5] [77]"
    answer = with_llm(bridges, base_url=llm.url, context_tokens=budget).ask(TWO_HOPS)
    prompt = llm.requests[0][1]["messages"][0]["content"]
    assert answer.usage.context_tokens <= budget
    assert answer.text == "Portsmouth " + "".join(f"[{citation.passage}]" for citation in answer.citations)
    assert [citation.doc_id for citation in answer.citations][:2] == ["clifton", "brunel"]
    for citation in answer.citations:
        passage = answer.passages[citation.passage - 1]
        assert citation.text in prompt
        assert passage.text[citation.start - passage.start : citation.end - passage.start] == citation.text


def test_an_answer_without_markers_is_attributed_to_its_chain(bridges, llm):
    llm.reply = lambda _: "Portsmouth"
    first, second = with_llm(bridges, base_url=llm.url).ask(TWO_HOPS).citations[:2]
    assert "Brunel" in first.text and first.text in (EXAMPLES / "bridges.jsonl").read_text()
    assert second.text == "Isambard Kingdom Brunel was born in Portsmouth in 1806."


def test_no_evidence_means_no_call(bridges, llm):
    answer = with_llm(bridges, base_url=llm.url).ask(TWO_HOPS, where={"kind": "ship"})
    assert (answer.text, answer.citations, llm.requests) == ("Not in the documents.", [], [])


def test_the_endpoint_gets_only_its_own_key(bridges, llm, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "meant-for-another-host")
    with_llm(bridges, base_url=llm.url).ask(TWO_HOPS)
    assert "meant-for-another-host" not in str(llm.requests[0][0])


def test_endpoint_faults(bridges, llm):
    replies = iter([429, 500, "Portsmouth", 401, ""])
    llm.reply = lambda _: next(replies)
    index = with_llm(bridges, base_url=llm.url, api_key="sesame")
    assert index.ask(TWO_HOPS).text == "Portsmouth"
    with pytest.raises(NgmError, match="401") as caught:
        index.ask(TWO_HOPS)
    assert "sesame" not in str(caught.value)
    with pytest.raises(NgmError, match="empty answer"):
        index.ask(TWO_HOPS)
    with pytest.raises(NgmError, match=r"Check llm\.base_url"):
        with_llm(bridges, base_url=f"http://127.0.0.1:{free_port()}/v1", retries=0).ask(TWO_HOPS)
