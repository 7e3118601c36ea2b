import json
import time

import lancedb
import pytest

from ngm_core import Index, NgmError, load_settings
from tests.support.contents import ids
from tests.support.corpora import TWO_HOPS, write, write_jsonl
from tests.support.processes import ngm

RECORDS = [
    {"id": "works", "text": "the clock firm was founded in kestrany."},
    {"id": "town", "text": "kestrany stands on the olm."},
]
MANY = [{"id": str(number), "text": f"Note number {number}."} for number in range(40)]


def graph(head="kestrany", tail="olm"):
    entities = [{"name": name, "type": "Place", "description": f"The LLM's note on {name}."} for name in (head, tail)]
    return json.dumps({"entities": entities, "relations": [{"head": head, "tail": tail, "description": "lies by"}]})


def with_llm(path, llm, extraction=None, **settings):
    chosen = {"base_url": llm.url, "model": "scripted", "retries": 1} | settings
    return Index.create(
        path, load_settings(llm=chosen, graph={"extractor": "llm"}, extraction=extraction or {}), exist_ok=True
    )


def stored(index):
    rows = lancedb.connect(index.path / "lance").open_table(index.info()["table"]).to_arrow().to_pylist()
    return {row["doc_id"]: row for row in rows}


def test_an_llm_graph_links_chunks_and_is_the_ngm_presets_context(tmp_path, llm):
    llm.reply = lambda prompt: graph("clock firm", "kestrany") if "clock" in prompt else graph()
    index = with_llm(tmp_path / "a", llm)
    report = index.add(RECORDS)
    assert (report.llm_calls, report.prompt_tokens, report.nodes, report.edges) == (2, 200, 4, 2)
    assert llm.requests[0][1]["response_format"]["json_schema"]["schema"]["required"] == ["entities", "relations"]
    assert stored(index)["town"]["mentions"][-1]["type"] == "place"
    assert index.search("Which river is at the home of the clock firm?").passages[1].why.chain[1].via == "kestrany"

    llm.reply = lambda prompt: graph("kestrani", "") if "List the entities" in prompt else "The Olm [1]"
    answer = index.ask("Which river is at Kestrani?", preset="ngm")
    prompt = llm.requests[-1][1]["messages"][0]["content"]
    assert (answer.notes, answer.matches[0].query, answer.matches[0].node) == ([], "kestrani", "kestrany")
    assert "(kestrany; lies by; olm)" in prompt and "kestrany: The LLM's note on kestrany." in prompt
    assert answer.citations[0].text in prompt


@pytest.mark.parametrize(
    "replies",
    [
        [f"Here you are:\n```json\n{graph()}\n```"],
        [f'<think>{{"entities": [], "relations": []}}</think>{graph()}'],
        [f'so {{"entities": [], "relations": []}} is wrong</think>\n{graph()}'],
        [(graph()[:150], "length"), graph()],
        ["", graph()],
        ['{"entities": "none"}', graph()],
        [429, graph()],
        ["slow", graph()],
    ],
)
def test_replies_as_models_give_them(tmp_path, llm, replies):
    script = iter(replies)
    llm.reply = lambda _: time.sleep(1.5) or "" if (reply := next(script)) == "slow" else reply
    report = with_llm(tmp_path / "a", llm, timeout_seconds=1).add(RECORDS[1])
    assert (report.edges, report.skipped, len(llm.requests)) == (1, {}, len(replies))
    assert llm.requests[-1][1]["max_completion_tokens"] == (2048 if isinstance(replies[0], tuple) else 1024)


def test_a_failed_chunk_keeps_its_rule_made_graph_and_is_tried_again(tmp_path, llm):
    llm.reply = lambda prompt: "No." if "Bristol" in prompt else graph()
    index, records = with_llm(tmp_path / "a", llm), [*MANY[:9], {"id": "hard", "text": "It is in Bristol."}]
    assert list(index.add(records).skipped.values()) == [1]
    assert [mention["name"] for mention in stored(index)["hard"]["mentions"]] == ["Bristol"]
    llm.reply = lambda _: graph()
    again = index.add(records)
    assert (again.llm_calls, again.unchanged, again.embedded, again.skipped) == (1, 9, 0, {})


@pytest.mark.parametrize(("reply", "cause"), [("No.", "not JSON"), (401, "401")])
def test_a_high_failure_rate_stops_the_build_with_the_cause(tmp_path, llm, reply, cause):
    llm.reply = lambda _: reply
    index = with_llm(tmp_path / "a", llm, {"concurrency": 2})
    with pytest.raises(NgmError, match=rf"failed on 2\d of 2\d chunks.*{cause}"):
        index.add(MANY)
    assert index.info()["snapshot"] == 0


def test_a_dry_run_estimates_and_a_budget_stops_resumably(tmp_path, llm):
    llm.reply = lambda _: graph()
    index = with_llm(tmp_path / "a", llm, {"token_budget": 3000, "max_tokens": 100})
    estimate = index.add(MANY, dry_run=True)
    assert (estimate.llm_calls, estimate.completion_tokens, llm.requests, index.info()["snapshot"]) == (40, 4000, [], 0)
    with pytest.raises(NgmError, match="token budget of 3,000"):
        index.add(MANY)
    done = len(llm.requests)
    assert 2500 < done * 110 <= 3000
    assert index.add(MANY, dry_run=True).llm_calls == 40 - done
    assert index.add(MANY).documents == len(llm.requests) == 40


def test_cached_replies_are_keyed_on_the_request_and_go_with_their_text(tmp_path, llm):
    llm.reply = lambda _: graph()
    index = with_llm(tmp_path / "a", llm)
    index.add(RECORDS)
    assert index.add(RECORDS[0] | {"year": 1}).llm_calls == 0
    assert with_llm(index.path, llm, model="other").add(RECORDS[0] | {"year": 2}).llm_calls == 1
    index.add(RECORDS[0] | {"text": "Rewritten."})
    index.delete("town")
    assert len(list(index.path.glob("llm-replies/*/*"))) == 1
    with pytest.raises(NgmError, match="no capable LLM"):
        Index.open(index.path).add(RECORDS)


def test_paid_replies_outlive_compacting_and_moving(tmp_path, llm):
    llm.reply = lambda _: graph()
    for record in MANY:
        write(tmp_path / "old" / f"{record['id']}.txt", record["text"])
    index = with_llm(tmp_path / "a", llm, {"token_budget": 3000, "max_tokens": 100})
    index.add(RECORDS)
    with pytest.raises(NgmError, match="token budget"):
        index.add(tmp_path / "old")
    index.compact()
    index.delete("town")
    index.add(tmp_path / "old")
    assert index.add((tmp_path / "old").rename(tmp_path / "new")).documents == 41
    assert (len(llm.requests), len(list(index.path.glob("llm-replies/*/*")))) == (42, 41)


def test_another_model_extracts_again(tmp_path, llm):
    llm.reply = lambda _: graph()
    with_llm(tmp_path / "a", llm).add(RECORDS)
    assert with_llm(tmp_path / "a", llm, model="other").add(RECORDS).llm_calls == 2
    assert Index.open(tmp_path / "a").add(RECORDS).unchanged == 2  # also where no LLM is set


def test_extraction_on_ray_data(tmp_path, llm):
    llm.reply = lambda _: graph()
    variables = {"NGM_LLM__BASE_URL": llm.url, "NGM_LLM__MODEL": "scripted", "NGM_GRAPH__EXTRACTOR": "llm"}
    command = "index", write_jsonl(tmp_path / "a.jsonl", MANY), "--index", tmp_path / "a"
    assert "About 40 LLM calls" in ngm(*command, "--dry-run", **variables).stdout
    report = json.loads(ngm(*command, "--engine", "ray", "--json", **variables).stdout)
    assert (report["llm_calls"], report["edges"], len(llm.requests)) == (40, 40, 40)


def test_own_triples(tmp_path):
    triples = [{"_id": "works", "triples": [["clock firm", "founded in", "kestrany"], ["broken"], ["a", "b", None]]}]
    index = Index.create(tmp_path / "a", load_settings(graph={"triples": write_jsonl(tmp_path / "t.jsonl", triples)}))
    report = index.add([RECORDS[0], RECORDS[1] | {"triples": [["kestrany", "on", "olm"]]}])
    assert (report.edges, report.skipped) == (2, {"malformed triple": 2})
    assert stored(index)["works"]["relations"] == [{"head": "clock firm", "tail": "kestrany", "text": "founded in"}]
    assert Index.open(index.path).add(RECORDS[0]).unchanged == 1


def test_georag_uses_the_llms_subqueries(bridges, llm):
    written = ["Who designed the Clifton Suspension Bridge?", "Where was Isambard Kingdom Brunel born?"]
    llm.reply = lambda _: json.dumps({"subqueries": written})
    settings = load_settings(llm={"base_url": llm.url, "model": "scripted"}, matching={"validation_depth": 3})
    result = Index.open(bridges.path, settings).search(TWO_HOPS, preset="georag")
    assert (result.demands, result.notes, ids(result)[0]) == (written, [], "clifton")
    assert written[0] in result.passages[0].why.covers


@pytest.mark.parametrize("preset", ["ngm", "georag"])
def test_without_an_llm_the_papers_presets_say_so(bridges, preset):
    result = bridges.search(TWO_HOPS, preset=preset)
    assert "No capable LLM" in result.notes[0]
    assert "clifton" in ids(result)
