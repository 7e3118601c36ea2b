import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngm_core import Index, NgmError, load_settings
from ngm_core.config.presets import BUILT_IN
from ngm_core.matching.retrieval.baselines import POOLS
from tests.support.contents import ids
from tests.support.corpora import TWO_HOPS, towns


def test_the_second_hop_is_found_and_explained(bridges):
    result = bridges.search(TWO_HOPS, k=2)
    assert ids(result) == ["clifton", "brunel"]
    first, second = (passage.why for passage in result.passages)
    assert [(hop.doc_id, hop.via) for hop in second.chain] == [("clifton", None), ("brunel", "Isambard Kingdom Brunel")]
    assert (first.matches[0].node, first.matches[0].direct) == ("Clifton Suspension Bridge", 1)
    assert first.gain > 0 and second.gain > 0 and first.signals["bm25"] > second.signals["bm25"]


@pytest.mark.parametrize("typed", [str, str.lower, str.upper, lambda text: text[:41] + text[42:]])
def test_chains_find_what_one_step_retrieval_misses(towns_index, typed):
    def complete(preset):
        questions = towns(150)[1][:40]
        return np.mean(
            [set(gold) <= set(ids(towns_index.search(typed(text), preset=preset))) for text, gold, _ in questions]
        )

    assert complete("default") >= 0.9
    assert complete("hybrid") <= 0.3


@given(
    st.text(min_size=1).filter(str.strip)
    | st.lists(st.sampled_from([*TWO_HOPS.split(), ",", "and"]), min_size=1).map(" ".join),
    st.integers(1, 30),
    st.sampled_from(["default", "dense", "hybrid", "georag", "mmr", "dpp"]),
)
def test_any_question_gets_k_different_passages(bridges, question, k, preset):
    chunks = [passage.chunk_id for passage in bridges.search(question, k, preset=preset).passages]
    assert len(set(chunks)) == len(chunks) == min(k, bridges.info()["chunks"])


@pytest.mark.parametrize("preset", BUILT_IN)
def test_every_preset_searches_a_one_document_index(empty, preset):
    assert empty.search("bridge", preset=preset).passages == []
    empty.add({"id": "a", "text": "just a bridge"})
    assert ids(empty.search("bridge", preset=preset)) == ([] if preset == "ngm" else ["a"])  # it has no node


def test_passages_point_into_their_documents_and_into_a_text_file(bridges, empty, tmp_path):
    passage = bridges.search("How far apart were the rails of the broad gauge?").passages[0]
    assert (passage.title, passage.heading) == ("Great Western Railway", "Gauge")
    assert bridges.document(passage.doc_id).text[passage.start : passage.end] == passage.text
    (tmp_path / "a.txt").write_text(
        text := "\n\nLocks\n=====\n\n\nOne.\n- a\n- b\n\nWeirs\n=====\n  The weir is low.\n"
    )
    empty.add(tmp_path / "a.txt")
    assert [text[each.start : each.end] == each.text for each in empty.search("weir").passages] == [True, True]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"year": 1806}, {"brunel", "roebling"}),
        ({"year": "1806", "doc_id": ["brunel", "forth"]}, {"brunel"}),
        ({"kind": "bridge", "year": {"gte": 1883, "lt": 1890}}, {"brooklyn", "garabit"}),
        ({"title": {"prefix": "Bri"}}, {"bristol", "britannia"}),
        ({"kind": "x' OR '1'='1"}, set()),
        ({"unknown": 1}, set()),
    ],
)
def test_filters(bridges, where, expected):
    assert set(ids(bridges.search(TWO_HOPS, 20, where))) == expected


@pytest.mark.parametrize("preset", BUILT_IN)
def test_an_excluded_document_supplies_no_passage_hop_or_name(bridges, preset):
    result = bridges.search("Who built the bridge over the Avon Gorg?", 20, {"kind": "engineer"}, preset)
    assert result.passages
    assert not any(word in repr(result) for word in ("Clifton", "clifton", "Gorge"))


def test_searches_run_from_threads_and_inside_an_event_loop(bridges):
    async def inside():
        return ids(bridges.search(TWO_HOPS))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: ids(bridges.search(TWO_HOPS)), range(8)))
    assert results == [asyncio.run(inside())] * 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " \n"}, "question is empty"),
        ({"query": "x" * 40_000}, "at most 32000"),
        ({"query": "x", "k": 0}, "k: "),
        ({"query": "x", "preset": "best"}, "no preset 'best'"),
        ({"query": "x", "where": {"year": {"near": 1}}}, "operator 'near'"),
    ],
)
def test_bad_questions(bridges, arguments, message):
    with pytest.raises(NgmError, match=message):
        bridges.search(**arguments)


def test_a_signal_can_be_switched_off_in_a_preset(bridges):
    index = Index.open(bridges.path, load_settings(presets={"flat": {"matching": {"graph_weight": 0}}}))
    assert all(match.graph == 0 for match in index.search(TWO_HOPS, preset="flat").matches)
    assert any(match.graph > 0 for match in index.search(TWO_HOPS).matches)


@pytest.mark.parametrize("call", [Index.search, lambda *given, **named: asyncio.run(Index.asearch(*given, **named))])
def test_a_slow_search_holds_up_no_other(bridges, llm, monkeypatch, call):
    def stuck(*_):
        started.set()
        assert others_done.wait(60)
        return np.array([0]), np.array([1.0])

    started, others_done = threading.Event(), threading.Event()
    monkeypatch.setitem(POOLS, "dense", stuck)
    index = Index.open(bridges.path, load_settings(llm={"base_url": llm.url, "model": "scripted"}))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(call, index, "bridge", preset="dense")
        assert started.wait(60)
        assert ids(call(index, TWO_HOPS, 2)) == ["clifton", "brunel"] and index.ask(TWO_HOPS).text == "unscripted"
        others_done.set()
        assert len(slow.result().passages) == 1
