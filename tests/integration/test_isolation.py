"""A key or a filter gets what an index of its documents alone would give, on every endpoint.

Corpus statistics are shared, so both indexes are read with the same made-up ones. Whole replies must then be equal.
"""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from ngm_core import Index, load_settings
from ngm_core.config.presets import BUILT_IN
from ngm_core.indexing.segments import derive
from ngm_core.matching.chains import shortlists
from ngm_core.matching.nodes import signals
from ngm_core.matching.retrieval import lexical
from ngm_core.store.snapshot import Snapshot
from ngm_core.text import bm25
from tests.support.api import Api

PEOPLE = ["Mary Stone", "Mary Stoner", "Zofia Wróbel", "John Doe", "Jane Doe", "J. Doe", "Henry VII", "Henry VIII"]
FIRMS = ["Ice Box Makers", "Iron Bridge Mills", "IBM", "Kestrany Works", "Kestrony Works", "Quillon Foundry"]
TOWNS = ["Wexcombe", "Wexcomb", "Ottery", "Iran", "Iraq", "Zorvath"]
TOPICS = ["office closure", "pension scheme", "canteen prices"]
SPELLINGS = [str, str, str, str.upper, lambda name: name.replace("ó", "o").replace(" ", "-")]


def document(rng, number, team):
    """Each team draws on its own part of the names, and spells them in several ways."""

    def name(names):
        own = random.Random(f"{team} {names[0]}").sample(names, len(names) * 2 // 3)
        return rng.choice(SPELLINGS)(rng.choice(own))

    sentences = [
        lambda: f"It was {name(PEOPLE)} who founded {name(FIRMS)} in {name(TOWNS)}.",
        lambda: f"In {name(TOWNS)}, {name(PEOPLE)} asked about the {rng.choice(TOPICS)}.",
        lambda: f"The firm {name(FIRMS)} bought {name(FIRMS)} for part{rng.randrange(40)}.",
    ]
    title = rng.choice([name(PEOPLE), name(FIRMS), name(TOWNS), "", rng.choice(TOPICS).upper() + "!" * (team != "red")])
    text = " ".join(rng.choice(sentences)() for _ in range(rng.randint(1, 3)))
    return {"id": f"{team}{number}", "title": title, "text": text, "team": team, f"only_{team}": number}


def questions(rng):
    for name in rng.sample(PEOPLE + FIRMS + TOWNS, 7):
        yield rng.choice(
            [f"Who founded a firm with {name}?", f"where is {name.lower()} based", f"What did {name} buy?"]
        )
    yield from ["Where is IBM?", "Who is in Zorvth or Wexcome?", "Who asked about the office closure?"]
    yield "What are the main themes?"


@pytest.fixture
def same_statistics(monkeypatch):
    def without_statistics(self, *arguments):
        load(self, *arguments)
        size, self.mean_length = len(self.arrays.node_keys), 12.0
        keys = self.arrays.node_keys[np.arange(size)]
        self.arrays = replace(
            self.arrays,
            term_idf=np.full(len(self.arrays.term_keys), 2, np.float32),
            node_rarity=np.full(size, 0.8, np.float32),
            node_certainty=np.full(size, 0.8, np.float32),
            node_titles=np.ones(size, np.int32),
            node_vectors=np.cos(keys[:, None] % 1009 * np.arange(384)).astype(np.float16),
        )

    load = Snapshot.__init__
    monkeypatch.setattr(Snapshot, "__init__", without_statistics)
    monkeypatch.setattr(bm25, "B", 0)
    monkeypatch.setattr(bm25, "highest_idf", lambda chunks: 5.0)
    monkeypatch.setattr("ngm_core.graph.roles.USUALLY_A_NAME", 0)
    # A name counts for less inside a longer one, and which longer ones there are is a statistic of the whole corpus.
    monkeypatch.setattr("ngm_core.graph.lookup._inside", lambda end, _: np.zeros(len(end), bool))
    # Limits so low that the other documents would use them up.
    for module, limit, value in [
        (signals, "_NEIGHBOURS", 3),
        (signals, "_BY_SPELLING", 2),
        (shortlists, "_RARE_IN", 3),
    ]:
        monkeypatch.setattr(module, limit, value)
    monkeypatch.setattr(lexical, "_POSTINGS", 0)
    monkeypatch.setattr(lexical, "_POSTINGS_OF_A_TERM", 5)
    monkeypatch.setattr("ngm_core.inspection.browse._EDGES_READ", 6)


def plain(text):
    """Without what differs between any two requests, and the last digits of sums."""
    text = re.sub(r'"(timings_ms|seconds|snapshot|created)":\s*(\{[^}]*\}|[\d.]+)|chatcmpl-\w+', "", text)
    return re.sub(r"-?\d+\.\d+(e-\d+)?|\d+e-\d+", lambda number: f"{float(number[0]):.2f}", text).split(",")


def reads(api, key, where, rng):
    """Each request, with its reply."""
    asked = list(questions(rng))
    requests = [("POST", "/v1/search/batch", {"queries": asked})]
    for query in asked:
        requests += [("POST", "/v1/search", {"query": query, "preset": rng.choice(list(BUILT_IN)), "coverage": True})]
        requests += [("POST", "/v1/ask", {"query": query, "stream": rng.random() < 0.5})]
    chat = {"model": "c", "messages": [{"role": "user", "content": asked[-3]}]}
    for method, path, body in [*requests, ("POST", "/v1/chat/completions", chat)]:
        yield body, api.call(key, method, path, json=body | {"where": where}).text
    for tool in ("search", "ask"):
        yield tool, json.dumps(api.tool(key, tool, query=asked[-3], where=where)["structuredContent"])
    if where:
        return
    for other in ({"only_blue": 1}, {"only_red": -1}, {"doc_id": "blue1"}, {"title": "none"}):
        yield other, api.call(key, "POST", "/v1/search", json={"query": "Who?", "where": other}).text
    for path in ("status", "documents", "documents?offset=3&limit=2", "document?id=red1", "document?id=blue1"):
        yield path, api.call(key, "GET", f"/v1/{path}").text
    for name in [*PEOPLE, *FIRMS, *TOWNS, *TOPICS, "Mary", "Kestrani"]:
        yield name, api.call(key, "GET", "/v1/entity", params={"name": name}).text
    yield "neighbours", json.dumps(api.tool(key, "neighbours", entity="IBM"))
    yield "read_document", json.dumps(api.tool(key, "read_document", doc_id="blue1"))


def writes(api):
    table = "id,text\nblue1,Mary Stone left.\nx,Ottery is wet.\n"
    yield api.call("red", "POST", "/v1/documents", json={"documents": [{"id": "blue2", "text": "Mine."}]}).text
    yield api.upload("red", ("plan.csv", table)).text
    yield api.call("red", "GET", "/v1/document?id=blue1").text
    for name in ("blue3", "upload:plan.csv", "blue2", "x"):
        yield api.call("red", "DELETE", "/v1/documents", params={"id": name}).text


@pytest.mark.parametrize("seed", range(4))
def test_other_documents_change_nothing(tmp_path, llm, same_statistics, seed):
    rng = random.Random(seed)
    own = [document(rng, number, "red") for number in range(14)]
    others = [document(rng, number, team) for number in range(40) for team in ("blue", "green")]
    llm.reply = lambda prompt: f"{len(prompt)} [1]"
    chosen = load_settings(llm={"base_url": llm.url, "model": "m", "retries": 0}, matching={"hub_limit": 5})
    alone, shared = (Index.create(tmp_path / name, chosen) for name in ("alone", "shared"))
    alone.add(own)
    shared.add(own + others)
    with Api(alone, "red") as one, Api(shared, "red") as other:
        for key, where in (("red", None), ("admin", {"team": "red"})):
            replies = (reads(api, key, where, random.Random(seed)) for api in (one, other))
            for (request, expected), (_, got) in zip(*replies, strict=True):
                assert plain(got) == plain(expected), request
        other.upload("admin", ("plan.csv", "id,text,team\nx,Another plan.,blue\n"))
        assert list(map(plain, writes(other))) == list(map(plain, writes(one)))


@pytest.mark.parametrize("seed", range(2))
def test_deleted_documents_change_nothing(tmp_path, llm, same_statistics, monkeypatch, seed):
    monkeypatch.setattr(derive, "MAX_DELTA", 1)  # so that they are only marked as deleted
    rng = random.Random(seed)
    own, others = ([document(rng, number, team) for number in range(20)] for team in ("red", "blue"))
    chosen = load_settings(llm={"base_url": llm.url, "model": "m", "retries": 0})
    fresh, used = (Index.create(tmp_path / name, chosen) for name in ("fresh", "used"))
    fresh.add(own)
    used.add(own + others)
    used.delete([each["id"] for each in others])
    assert len(used.info()["segments"]) == 2
    with Api(fresh) as one, Api(used) as other:
        replies = (reads(api, "admin", None, random.Random(seed)) for api in (one, other))
        for (request, expected), (_, got) in zip(*replies, strict=True):
            assert plain(got) == plain(expected), request
    graphs = (index.export(tmp_path / "graph.graphml").read_text() for index in (fresh, used))
    assert len({tuple(sorted(re.findall(r"<data.*", graph))) for graph in graphs}) == 1


def test_a_small_team_finds_its_names_among_many_like_them(empty):
    crowd = [
        {"text": f"We met Kestrany {first}{second}.", "team": "blue"} for first in "ABCDEFGH" for second in "aeiou"
    ]
    empty.add([*crowd, {"text": "We met Kestrany Quillonford.", "team": "red"}])
    assert Api(empty, "red").call("red", "GET", "/v1/entity?name=Kestrany").json()["name"] == "Kestrany Quillonford"
