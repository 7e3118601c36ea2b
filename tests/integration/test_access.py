"""Keys and origins, on the HTTP application without Ray."""

import shutil

import pytest
from starlette.testclient import TestClient

from ngm_core import Index, NgmError, load_settings
from serve_app.access import Collection, Service
from serve_app.http import make_app
from tests.support.corpora import SMALL_READER, TWO_HOPS

KEYS = [
    {"key": "reader", "read_only": True, "collections": ["one"], "where": {"kind": ["engineer"]}},
    {"key": "red", "collections": ["one"], "where": {"team": "red"}},
    {"key": "blue", "collections": ["one"], "where": {"team": "blue"}},
]


def connect(index, peer="127.0.0.1"):
    service = Service.of(dict.fromkeys(["one", "two"], Collection.in_process(index)), index.settings)
    return TestClient(make_app(service), "http://localhost:8000", client=(peer, 1))


@pytest.fixture
def call(bridges, tmp_path):
    settings = load_settings(keys=KEYS, api_key="admin", llm={"model": SMALL_READER})
    with connect(Index.open(shutil.copytree(bridges.path, tmp_path / "a"), settings)) as client:

        def call(key, method, path, **options):
            headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
            return client.request(method, path, headers=headers, **options)

        yield call


def test_a_keys_filter_holds_on_every_endpoint(call):
    question = "Where was Brunel, who bridged the Avon Gorg, born?"
    tool = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "search", "arguments": {"query": question}},
    }
    replies = [
        call("reader", "POST", "/v1/search", json={"query": question, "where": {"kind": ["bridge", "engineer"]}}),
        call("reader", "POST", "/v1/search/batch", json={"queries": [question]}),
        call("reader", "POST", "/v1/ask", json={"query": question, "stream": True}),
        call(
            "reader",
            "POST",
            "/v1/chat/completions",
            json={"model": "one", "messages": [{"role": "user", "content": question}]},
        ),
        call("reader", "POST", "/mcp", json=tool),
        call("reader", "GET", "/v1/documents"),
        call("reader", "GET", "/v1/entity?name=Isambard Kingdom Brunel"),
    ]
    for reply in replies:
        assert reply.status_code == 200 and "doc_id" in reply.text
        assert "clifton" not in reply.text.lower() and "Gorge" not in reply.text
    assert call("reader", "GET", "/v1/status").json()["documents"] == len(replies[-2].json()["documents"])
    for path in (
        "/v1/document?id=clifton",
        "/v1/entity?name=Avon Gorge",
        "/v1/status?collection=two",
        "/v1/models/two",
    ):
        assert call("reader", "GET", path).status_code == 404
    assert call("reader", "POST", "/v1/search", json={"query": question, "scope": None}).status_code == 422
    assert (
        call("reader", "GET", "/metrics").status_code
        == call("reader", "DELETE", "/v1/documents?id=brunel").status_code
        == 403
    )


def test_a_key_writes_only_within_its_filter(call):
    def add(key, **record):
        return call(key, "POST", "/v1/documents", json={"documents": [{"text": "Words."} | record]})

    assert add("red", id="plan").json()["documents"] == 1
    assert call("red", "GET", "/v1/document?id=plan").json()["metadata"] == {"team": "red"}
    assert [each.status_code for each in (add("blue", team="red"), add("blue", team=["blue", "red"]))] == [403] * 2
    assert call("blue", "DELETE", "/v1/documents?id=plan").status_code == 404
    assert add("blue", id="plan", text="Others.").json()["added"] == 1
    assert [call(key, "GET", "/v1/document?id=plan").json()["text"] for key in ("red", "blue")] == ["Words.", "Others."]
    for key in ("red", "blue"):
        assert call(key, "POST", "/v1/files", files={"files": ("a.txt", key)}).json()["added"] == 1


def test_uploads_name_no_path_and_replace_their_rows(call, bridges):
    def upload(name, content):
        return call("admin", "POST", "/v1/files?collection=one", files={"files": (name, content)})

    assert (
        call("admin", "POST", "/v1/documents", json={"collection": "one", "documents": [str(bridges.path)]}).status_code
        == 422
    )
    assert "upload:a.pdf: cannot be read" in upload("a.pdf", "torn").json()["detail"]
    assert upload("a.csv", "kind,legs\nant,6\nemu,2").json()["added"] == 2
    assert upload("a.csv", "kind,legs\nant,6\nemu,3").json()["deleted"] == 1
    assert call("admin", "DELETE", "/v1/documents?collection=one&id=upload:a.csv").json()["deleted"] == 2
    assert call("admin", "DELETE", "/v1/documents?collection=one&id=/").status_code == 404


def test_a_bad_key_setting_does_not_show_the_key():
    with pytest.raises(NgmError, match="needs one plain value") as caught:
        load_settings(keys=[{"key": "sesame", "where": {"year": {"gt": 1}}}])
    assert "sesame" not in str(caught.value) + repr(load_settings(keys=[{"key": "sesame"}]))


@pytest.mark.parametrize(
    ("peer", "headers", "status"),
    [
        ("127.0.0.1", {"Origin": "http://localhost:8000"}, 200),
        ("::1", {"Host": "[::1]:8000"}, 200),
        ("192.0.2.1", {}, 403),
        ("127.0.0.1", {"Origin": "http://pages.example"}, 403),
        ("127.0.0.1", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("127.0.0.1", {"Host": "pages.example:8000", "Origin": "http://pages.example:8000"}, 403),
    ],
)
def test_without_a_key_other_machines_and_origins_are_refused(bridges, peer, headers, status):
    reply = connect(bridges, peer).post("/v1/search", json={"query": TWO_HOPS, "collection": "one"}, headers=headers)
    assert reply.status_code == status
