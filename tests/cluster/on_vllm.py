"""Real vLLM engines, with SmolLM2. Run by `make test-vllm`."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from pyarrow import parquet

from ngm_core import Index, load_settings
from ngm_core.evaluation.judge import Verdict
from ngm_core.execution import background
from ngm_core.models.llm.structured import ask_for
from tests.support.api import events
from tests.support.corpora import TWO_HOPS, write_jsonl
from tests.support.processes import NGM, free_port, ngm, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXTRACTOR = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TEXTS = ["Dijon is a city in France.", "Brunel built the Clifton bridge in Bristol.", "The Olm flows past Kestrany."]
os.environ |= {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind", "OMP_NUM_THREADS": "1"}
os.environ |= {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "vllm.toml"
    path.write_text(f"""
        matching.subqueries_written = 3
        [llm]
        runtime = "vllm"
        model = "{MODEL}"
        context_tokens = 200
        max_answer_tokens = 40
        vllm = {{ dtype = "bfloat16", enforce_eager = true, max_model_len = 2048 }}
    """)
    return path


def engines(process):
    return [
        each
        for each in psutil.Process(process.pid).children(recursive=True)
        if "EngineCore" in " ".join(each.cmdline())
    ]


def test_one_engine_behind_ray_serve(bridges, config):
    with serving("--index", bridges.path, "--config", config) as (server, client):
        assert client.post("/v1/search", json={"query": TWO_HOPS}).status_code == 200  # while the engine loads
        with ThreadPoolExecutor(3) as pool:
            answers = list(pool.map(lambda _: client.post("/v1/ask", json={"query": TWO_HOPS}).json(), range(3)))
        assert all(answer["text"] and answer["usage"]["completion_tokens"] for answer in answers)
        with client.stream("POST", "/v1/ask", json={"query": TWO_HOPS, "stream": True}) as reply:
            names = [name for name, _ in events(reply)]
        assert (names[0], names[-1]) == ("passages", "answer") and names.count("text") > 1
        result = client.post("/v1/search", json={"query": TWO_HOPS, "preset": "georag"}).json()
        assert result["notes"] == [] and result["demands"] != [TWO_HOPS]
        assert len(engines(server)) == 1


def test_extraction_by_an_engine_on_ray_data(tmp_path, config):
    """With a larger model: the small ones repeat themselves until they are cut off."""
    corpus = write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in TEXTS])
    command = "index", corpus, "--index", tmp_path / "a", "--engine", "ray"
    done = ngm(
        *command,
        "--config",
        config,
        "--json",
        NGM_GRAPH__EXTRACTOR="llm",
        NGM_LLM__MODEL=EXTRACTOR,
        NGM_EXTRACTION__MAX_TOKENS="300",
        NGM_EXTRACTION__MAX_FAILURE_RATE="0",
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["llm_calls"] >= len(TEXTS) and not report["skipped"]
    nodes = parquet.read_table(Index.open(tmp_path / "a").export(tmp_path / "tables", "parquet") / "nodes.parquet")
    typed = {node["name"] for node in nodes.to_pylist() if node["type"]}  # rules give no types
    assert {"Dijon", "Brunel"} <= typed


def test_a_disconnect_aborts_the_generation(bridges, config):
    endless = {"NGM_LLM__MAX_ANSWER_TOKENS": "1500", "NGM_LLM__STYLE": "long"}
    story = "Write a very long story about bridges, in many chapters."
    with serving("--index", bridges.path, "--config", config, **endless) as (server, client):
        with client.stream("POST", "/v1/ask", json={"query": story, "stream": True}) as reply:
            pieces = events(reply)
            assert [next(pieces)[0] for _ in range(4)] == ["passages", "text", "text", "text"]
            (engine,) = engines(server)
            family = [engine, *engine.children(recursive=True)]
            assert busy(family) > 0.4
        time.sleep(2)
        assert busy(family) < 0.2


def busy(processes):
    """CPU seconds in one second."""
    before = sum(each.cpu_times().user for each in processes)
    time.sleep(1)
    return sum(each.cpu_times().user for each in processes) - before


def test_the_endpoint_back_end_against_vllms_own_server(bridges, tmp_path):
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} --dtype bfloat16 --enforce-eager --max-model-len 2048 --api-key sesame"
    with subprocess.Popen([NGM.with_name("vllm"), "serve", MODEL, *options.split()]) as server:
        try:
            while not _listening(port):
                assert server.poll() is None
                time.sleep(1)
            llm = {
                "base_url": f"http://127.0.0.1:{port}/v1",
                "model": MODEL,
                "api_key": "sesame",
                "max_answer_tokens": 30,
            }
            index = Index.open(bridges.path, load_settings(llm=llm | {"context_tokens": 200}))
            assert index.ask(TWO_HOPS).usage.prompt_tokens > 200
            model, pieces = index.generator.load(), []
            streamed = background.run(model.complete("Name three rivers.", 20, None, pieces.append))
            assert len(pieces) > 1 and "".join(pieces) == streamed.raw and streamed.completion_tokens <= 20
            assert background.run(ask_for(model, Verdict, "Judge A against B, in JSON.", 200)).overall in "AB"
        finally:
            server.terminate()


def _listening(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    except httpx.TransportError:
        return False
