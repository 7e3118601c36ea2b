import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from conftest import SMALL_READER, TWO_HOPS, events, ngm, serving
from starlette.testclient import TestClient

from ngm_core import Index
from serve_app.http import make_app

QUERY = {"query": TWO_HOPS, "collection": "bridges"}


class TestOnRayServe:
    @pytest.fixture(scope="class")
    @staticmethod
    def folder(tmp_path_factory, bridges):
        folder = tmp_path_factory.mktemp("served")
        shutil.copytree(bridges.path, folder / "notes.ngm")
        for name in ("jobs", "serve_app"):
            (folder / f"{name}.py").write_text("raise SystemExit('the wrong module')")
        return folder

    @pytest.fixture(scope="class")
    @staticmethod
    def client(folder, bridges):
        indexes = "--index", bridges.path, "--index", "notes.ngm"
        with serving(*indexes, cwd=folder, NGM_API_KEY="sesame", NGM_LLM__MODEL=SMALL_READER) as (server, client):
            client.headers["Authorization"] = "Bearer sesame"
            yield client
            started = psutil.Process(server.pid).children(recursive=True)
        assert server.returncode == 0
        assert [each for each in psutil.wait_procs(started, 30)[1] if each.status() != psutil.STATUS_ZOMBIE] == []

    def test_search_returns_what_the_command_prints(self, client, bridges):
        served = client.post("/v1/search", json=QUERY | {"k": 3, "where": {"year": {"gt": 1800}}}).json()
        printed = json.loads(
            ngm("search", TWO_HOPS, "--index", bridges.path, "-k", 3, "--where", "year>1800", "--json").stdout
        )
        assert len(served["passages"]) == 3
        assert served | {"timings_ms": 0} == printed | {"timings_ms": 0}

    def test_ask(self, client):
        answer = client.post("/v1/ask", json=QUERY | {"query": "In which city was Gustave Eiffel born?"}).json()
        assert answer["text"] == "Dijon"
        assert "eiffel" in [citation["doc_id"] for citation in answer["citations"]]
        assert answer["usage"]["prompt_tokens"] > 0

    def test_a_streamed_answer(self, client):
        query = QUERY | {"query": "In which city was Gustave Eiffel born?", "stream": True}
        with client.stream("POST", "/v1/ask", json=query) as reply:
            (first, found), *pieces, (last, answer) = events(reply)
        assert (first, last) == ("passages", "answer") and found["passages"] == answer["passages"]
        assert "".join(text for _, text in pieces) == answer["text"] == "Dijon"
        assert client.post("/v1/ask", json=query | {"query": "bridge " * 600}).status_code == 422

    def test_many_clients_at_once(self, client):
        with ThreadPoolExecutor(32) as pool:
            replies = list(pool.map(lambda _: client.post("/v1/search", json=QUERY), range(96)))
        assert {reply.json()["passages"][1]["doc_id"] for reply in replies} == {"brunel"}

    def test_a_new_snapshot_shows_in_its_own_collection_only(self, client, folder):
        Index.open(folder / "notes.ngm").add({"id": "new", "text": "Zebras graze here."})
        notes, bridges = (
            client.post("/v1/search", json={"query": "zebras", "collection": name}) for name in ("notes", "bridges")
        )
        assert notes.json()["passages"][0]["doc_id"] == "new"
        assert "graze" not in bridges.text

    @pytest.mark.parametrize(
        ("change", "status", "message"),
        [
            ({"query": " "}, 422, "question is empty"),
            ({"k": 10**6}, 422, "k: "),
            ({"top_k": 1}, 422, "top_k: unknown key"),
            ({"preset": "best"}, 422, "no preset"),
            ({"where": {"year": {"near": 1}}}, 422, "The filter on 'year'"),
            ({"collection": None}, 422, "Name a collection"),
            ({"collection": "../bridges"}, 404, "no collection"),
            ({"query": "x" * 2_000_000}, 413, "body is over"),
        ],
    )
    def test_bad_requests(self, client, change, status, message):
        reply = client.post("/v1/search", json=QUERY | change)
        assert reply.status_code == status
        assert message in reply.json()["detail"] and "Traceback" not in reply.text

    def test_the_key_guards_all_but_the_health_check(self, client):
        wrong = {"Authorization": "Bearer barley"}
        assert client.post("/v1/search", json=QUERY, headers=wrong).status_code == 401
        assert client.get("/healthz", headers=wrong).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://pages.example"}, 403),
        ({"Host": "pages.example:8000", "Origin": "http://pages.example:8000"}, 403),
    ],
)
def test_without_a_key_other_origins_are_refused(bridges, headers, status):
    client = TestClient(make_app({"bridges": bridges.pipeline}, None))
    assert client.post("/v1/search", json={"query": "bridge"}, headers=headers).status_code == status
