import asyncio
import json
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import httpx2
import mcp
import openai
import psutil
import pytest
from mcp.client.streamable_http import streamable_http_client

from ngm_core import Index
from serve_app.logs import LINE_START
from tests.support.api import events
from tests.support.corpora import SMALL_READER, TWO_HOPS
from tests.support.manual import run_examples
from tests.support.page_steps import use_the_page
from tests.support.places import ROOT
from tests.support.processes import NGM, ngm, program, serving, wait_until

EIFFEL = "In which city was Gustave Eiffel born?"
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
        variables = {"NGM_API_KEY": "sesame", "NGM_LLM__MODEL": SMALL_READER}
        with (
            (folder / "log").open("w") as log,
            serving(*indexes, cwd=folder, stderr=log, **variables) as (server, client),
        ):
            client.headers["Authorization"] = "Bearer sesame"
            yield client
            started = psutil.Process(server.pid).children(recursive=True)
        assert server.returncode == 0
        assert [each for each in psutil.wait_procs(started, 30)[1] if each.status() != psutil.STATUS_ZOMBIE] == []

    def test_batches_follow_ups_and_metrics(self, client):
        reply = client.post(
            "/v1/search/batch", json={"queries": [TWO_HOPS, EIFFEL] * 40, "k": 1, "collection": "bridges"}
        )
        assert [each["passages"][0]["doc_id"] for each in reply.json()["results"]] == ["clifton", "eiffel"] * 40
        history = [
            {"role": "user", "content": "Who built the Garabit viaduct?"},
            {"role": "assistant", "content": "Gustave Eiffel"},
        ]
        follow_up = QUERY | {"query": "In which city was he born?", "history": history}
        reply = client.post("/v1/ask", json=follow_up, headers={"X-Request-ID": "mine"})
        assert (reply.json()["text"], reply.headers["x-request-id"]) == ("Dijon", "mine")
        assert set(reply.json()["timings_ms"]) == {"plan", "match", "select", "generate"}
        metrics = client.get("/metrics").text
        assert all(each in metrics for each in ('stage="match"', 'ngm_queue{deployment="matcher"} 0', 'kind="prompt"'))

    def test_the_log_has_a_line_for_each_request_and_nothing_of_rays(self, client, folder):
        request_ids = [client.post("/v1/search", json=QUERY).headers["x-request-id"] for _ in range(20)]
        client.get("/v1/a%0Aforged%1B[2J")
        wait_until(lambda: "forged" in (folder / "log").read_text())
        log = (folder / "log").read_text()
        assert re.findall(r"POST /v1/search 200 [\d.]+ms id=(\S+)", log)[-20:] == request_ids
        assert r"GET /v1/a\nforged\x1b[2J 404" in log
        assert [line for line in log.splitlines() if not LINE_START.match(line)] == [f"Serving on {client.base_url}"]

    def test_uploads_take_turns(self, client):
        def upload(number):
            file = f"../../{number}.md", f"Wombat number {number} digs."
            return client.post("/v1/files?collection=notes", files={"files": file}).json()["added"]

        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(upload, range(3))) == [1, 1, 1]
        names = [f"upload:../../{number}.md" for number in range(3)]
        assert client.delete("/v1/documents", params={"collection": "notes", "id": names}).json()["deleted"] == 3
        assert "Wombat" not in client.post("/v1/search", json={"query": "digs", "collection": "notes"}).text

    def test_the_openai_client(self, client):
        chat = openai.OpenAI(
            base_url=f"{client.base_url}/v1", api_key="sesame", http_client=httpx2.Client(trust_env=False)
        )
        assert [each.id for each in chat.models.list()] == ["bridges", "notes"]
        asked = {
            "model": "bridges",
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": EIFFEL}],
        }
        whole = chat.chat.completions.create(**asked, temperature=0)
        assert (whole.choices[0].message.content, whole.citations[-1]["doc_id"]) == ("Dijon", "eiffel")
        *pieces, last = chat.chat.completions.create(**asked, stream=True, stream_options={"include_usage": True})
        assert "".join(each.choices[0].delta.content or "" for each in pieces) == "Dijon"
        assert (last.usage, pieces[-1].citations) == (whole.usage, whole.citations)
        with pytest.raises(openai.NotFoundError, match="no collection"):
            chat.chat.completions.create(**asked | {"model": "gpt"})

    def test_mcp_over_http(self, client):
        async def session():
            http = httpx2.AsyncClient(headers={"Authorization": "Bearer sesame"}, trust_env=False, timeout=120)
            async with http, mcp.Client(streamable_http_client(f"{client.base_url}/mcp", http_client=http)) as tools:
                return await tools.call_tool("ask", {"query": EIFFEL, "collection": "bridges"})

        assert asyncio.run(session()).structured_content["text"] == "Dijon"

    def test_the_manuals_examples(self, client, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        for name, value in {"NGM_API_KEY": "sesame", "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        run_examples(ROOT / "docs/http.md", str(client.base_url).rstrip("/"))

    def test_the_page_in_chromium(self, client, tmp_path):
        use_the_page(program("chromium", "chromium-browser", "google-chrome"), str(client.base_url), tmp_path)

    def test_schemathesis(self, client, tmp_path):
        # A request that fits the schema may still name no collection or hold a blank question, and be refused.
        options = "-n 12 --seed 1 --phases examples,coverage,fuzzing --exclude-checks positive_data_acceptance"
        command = [NGM.with_name("schemathesis"), "run", f"{client.base_url}/openapi.json", *options.split()]
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.collection" = "notes"\n')
        done = subprocess.run(
            [*command, "-H", "Authorization: Bearer sesame"], capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == 0, done.stdout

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
            ({"query": "x" * 9_000_000}, 413, "body is over"),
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


def test_faults(bridges, llm):
    """A full queue, a caller who leaves, a time-out, a dead generator, and SIGTERM with a request running."""
    go_on = threading.Event()
    llm.reply = lambda _: go_on.wait(60) and "Dijon [1]"
    variables = {
        "NGM_LLM__BASE_URL": llm.url,
        "NGM_LLM__MODEL": "m",
        "NGM_SERVING__GENERATOR__BATCH_SIZE": "1",
        "NGM_SERVING__GENERATOR__MAX_QUEUED": "1",
        "NGM_SERVING__ANSWER_TIMEOUT_SECONDS": "8",
    }
    with serving("--index", bridges.path, **variables) as (server, client), ThreadPoolExecutor(4) as pool:

        def ask(**options):
            return client.post("/v1/ask", json={"query": EIFFEL, "stream": options.pop("stream", False)}, **options)

        def queued(count):
            return wait_until(lambda: f'ngm_queue{{deployment="generator"}} {count}' in client.get("/metrics").text, 7)

        held = [pool.submit(ask)]
        wait_until(lambda: llm.requests)
        with pytest.raises(httpx.ReadTimeout):
            ask(timeout=1)
        queued(1)
        assert not held[0].done()
        held.append(pool.submit(ask))
        queued(2)
        assert [(each.status_code, each.headers["retry-after"]) for each in (ask(), ask(stream=True))] == [
            (503, "1")
        ] * 2
        assert client.post("/v1/search", json={"query": EIFFEL}).status_code == 200
        assert [each.result().status_code for each in held] == [504, 504]

        family = psutil.Process(server.pid).children(recursive=True)
        next(each for each in family if "ngm:generator" in " ".join(each.cmdline())).kill()
        assert client.post("/v1/search", json={"query": EIFFEL}).status_code == 200
        go_on.set()
        wait_until(lambda: ask().status_code == 200)

        go_on.clear()
        running = pool.submit(ask)
        queued(1)
        server.terminate()
        wait_until(lambda: client.get("/healthz").status_code == 503)
        go_on.set()
        assert running.result().json()["text"] == "Dijon [1]"
        assert server.wait(60) == 0
