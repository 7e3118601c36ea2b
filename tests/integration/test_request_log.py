import logging
import re

import pytest

from ngm_core.inspection import browse
from tests.support.api import Api
from tests.support.corpora import TWO_HOPS
from tests.support.scripted_llm import with_llm


def test_each_request_is_one_line_without_its_question(bridges, caplog):
    caplog.set_level(logging.INFO, "serve_app")
    api = Api(bridges)
    api.post(
        "/v1/search", json={"query": "secret plan"}, headers={"Authorization": "Bearer admin", "X-Request-ID": "r1"}
    )
    api.call("admin", "GET", "/v1/document", params={"id": "secret.txt"})
    api.get("/v1/status", headers={"Authorization": "Bearer secret", "X-Request-ID": "x status=200"})
    searched, missing, refused = (record.message for record in caplog.records)
    assert re.fullmatch(r"POST /v1/search 200 [\d.]+ms id=r1", searched)
    assert re.fullmatch(r"GET /v1/document 404 [\d.]+ms id=\w{32}", missing)
    assert re.fullmatch(r"GET /v1/status 401 [\d.]+ms id=\w{32}", refused)


def test_the_servers_own_faults_are_logged_with_their_cause(bridges, llm, caplog):
    llm.reply = lambda prompt: 500
    with Api(with_llm(bridges, base_url=llm.url, retries=0)) as api:
        assert api.call("admin", "POST", "/v1/search", json={"query": TWO_HOPS, "preset": "ngm"}).status_code == 200
        assert api.call("admin", "POST", "/v1/ask", json={"query": TWO_HOPS}).status_code == 502
        assert api.tool("admin", "ask", query=TWO_HOPS)["isError"]
    ours = [record for record in caplog.records if record.name.startswith(("ngm_core", "serve_app"))]
    assert [record.levelname for record in ours] == ["WARNING", "ERROR", "ERROR"]
    assert all("The LLM endpoint failed" in record.message for record in ours)


def test_a_bug_is_logged_too(bridges, caplog, monkeypatch):
    monkeypatch.setattr(browse, "counts", lambda view: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Api(bridges).call("admin", "GET", "/v1/status")
    assert re.fullmatch(r"GET /v1/status 500 .* fault=ZeroDivisionError.*", caplog.records[-1].message)
