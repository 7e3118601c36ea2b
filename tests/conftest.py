import json
import os
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import hypothesis
import pytest
import s3fs
from starlette.testclient import TestClient

from ngm_core import Index, browse, load_settings
from ngm_core.locations import location
from serve_app.access import Collection, Service
from serve_app.http import make_app

EXAMPLES = Path(__file__).parents[1] / "examples" / "corpus"
NGM = Path(sys.executable).with_name("ngm")
TWO_HOPS = "In which city was the designer of the Clifton Suspension Bridge born?"
SMALL_READER = "google/flan-t5-small"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("NGM_") or name == "RAY_ADDRESS"]:
    del os.environ[name]


@pytest.fixture(scope="session")
def bridges(tmp_path_factory):
    """The example corpus. Tests must not change it."""
    index = Index.create(tmp_path_factory.mktemp("indexes") / "bridges.ngm")
    index.add(EXAMPLES)
    return index


@pytest.fixture
def empty(tmp_path):
    return Index.create(tmp_path / "empty.ngm")


@pytest.fixture(scope="session")
def towns_index(tmp_path_factory):
    """Tests must not change it."""
    index = Index.create(tmp_path_factory.mktemp("indexes") / "towns.ngm")
    index.add(towns(150)[0])
    return index


def towns(count, seed=0):
    """Records about made-up firms and towns, and two-hop questions: (text, gold ids, answer)."""
    chance = random.Random(seed)
    syllables = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
    names = iter(dict.fromkeys("".join(chance.choices(syllables, k=4)).title() for _ in range(count * 5)))
    goods = ["clocks", "rope", "glass", "paper", "bicycles", "lamps", "boots", "kettles"]
    records, questions = [], []
    for number in range(count):
        firm, town, river = f"{next(names)} Works", next(names), next(names)
        founded = f"{firm} makes {chance.choice(goods)}. The firm was founded in {town} in {1800 + number}."
        lies = f"{town} is a market town with {chance.randint(2, 90)} inns. It stands on the river {river}."
        records.append({"id": f"firm{number}", "title": firm, "text": founded, "year": 1800 + number})
        records.append({"id": f"town{number}", "title": town, "text": lies})
        questions.append(
            (f"Which river runs through the town where {firm} was founded?", [f"firm{number}", f"town{number}"], river)
        )
    return records, questions


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_beir(folder, records, questions):
    (folder / "qrels").mkdir(parents=True)
    write_jsonl(folder / "corpus.jsonl", records)
    queries = [
        {"_id": f"q{at}", "text": text, "metadata": {"answers": [answer]}}
        for at, (text, _, answer) in enumerate(questions)
    ]
    write_jsonl(folder / "queries.jsonl", queries)
    rows = [f"q{at}\t{document}\t1\n" for at, (_, gold, _) in enumerate(questions) for document in gold]
    (folder / "qrels" / "dev.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(rows))
    return folder


def ids(result):
    return [passage.doc_id for passage in result.passages]


def ngm(*arguments, cwd=None, **variables):
    command = [NGM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables, timeout=600)


def program(*names):
    """The path of a program that pip cannot install. CI must have it."""
    tools = f"{Path(__file__).parents[1] / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    found = next(filter(None, (shutil.which(name, path=tools) for name in names)), None)
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "secret"}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = [f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    options = "-ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 -s3 -s3.config=users.json"
    command = [
        program("weed"),
        "server",
        "-dir=.",
        *options.split(),
        *ports,
        "-s3.port.iceberg=0",
        f"-s3.port={port}",
        f"-s3.port.grpc={free_port()}",
    ]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        try:
            for name, value in {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
                "AWS_ACCESS_KEY_ID": "test",
                "AWS_SECRET_ACCESS_KEY": "secret",
                "AWS_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
            }.items():
                patch.setenv(name, value)
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            s3fs.S3FileSystem.clear_instance_cache()  # they hold the address of an earlier module's server
            s3fs.S3FileSystem().mkdir("bucket")
            yield location("s3://bucket")
        finally:
            server.kill()


@contextmanager
def serving(*arguments, cwd=None, **variables):
    """A real `ngm serve`, and a client for it."""
    port = free_port()
    command = [NGM, "serve", "--port", str(port), *map(str, arguments)]
    with (
        subprocess.Popen(command, cwd=cwd, env=os.environ | variables) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + 300
            while not healthy(client):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.3)
            yield server, client
        finally:
            server.terminate()


def healthy(client):
    try:
        return client.get("/healthz").status_code == 200
    except httpx.TransportError:
        return False


class ScriptedLLM(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint. `reply` maps a prompt to text, or to an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda prompt: "unscripted"
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        reply = self.server.reply(body["messages"][-1]["content"])
        if isinstance(reply, int):
            status, payload = reply, {"error": {"message": f"refused {self.headers['Authorization']}"}}
        else:
            text, finish = reply if isinstance(reply, tuple) else (reply, "stop")
            choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
            status, payload = 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def events(reply):
    """Server-sent events, as (name, value)."""
    lines = (line.partition(": ")[2] for line in reply.iter_lines() if line)
    return ((name, json.loads(next(lines))) for name in lines)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def held(index):
    """Every document as (source, text), sorted."""
    entries = browse.list_documents(index.published.view(), 0, 10**6)
    return sorted((each.source, index.document(each.doc_id).text) for each in entries)


class Api(TestClient):
    """The HTTP application in this process, without Ray. `admin` has every right, and a team's key has its label."""

    def __init__(self, index, *teams, keys=()):
        keys = [*({"key": team, "where": {"team": team}} for team in teams), *keys]
        service = Service.of({"c": Collection.in_process(index)}, load_settings(api_key="admin", keys=keys))
        super().__init__(make_app(service), "http://localhost")

    def call(self, key, method, path, **options):
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        headers |= {"Content-Type": "application/json"} if "content" in options else {}
        return self.request(method, path, headers=headers, **options)

    def upload(self, key, *files, replace=False):
        return self.call(
            key, "POST", "/v1/files", params={"replace": replace}, files=[("files", each) for each in files]
        )

    def tool(self, key, name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self.call(key, "POST", "/mcp", json=message).json()["result"]


def pytest_addoption(parser):
    parser.addoption("--rewrite-golden", action="store_true", help="write tests/quality/golden_features.json again")
