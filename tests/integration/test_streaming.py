"""An answer on its way from an endpoint to a client, piece by piece."""

import asyncio
import json
import threading

import pytest

from ngm_core.questions.request import make_request
from tests.support.api import Api, events
from tests.support.scripted_llm import with_llm

QUESTION = "In which city was Gustave Eiffel born?"


@pytest.fixture
def index(bridges, llm):
    return with_llm(bridges, base_url=llm.url, retries=0)


def streamed(index):
    return list(events(Api(index).call("admin", "POST", "/v1/ask", json={"query": QUESTION, "stream": True})))


def test_a_piece_is_passed_on_before_the_next_is_written(index, llm):
    first_was_seen = threading.Event()

    def pieces(prompt):
        yield "In"
        yield " Dijon [1]" if first_was_seen.wait(20) else " too late"

    async def read():
        seen = []
        async for piece in index.pipeline.stream(make_request(QUESTION)):
            seen.append(piece)
            if piece == "In":
                first_was_seen.set()
        return seen

    llm.reply = pieces
    _, *texts, answer = asyncio.run(read())
    assert texts == ["In", " Dijon [1]"] and (answer.text, answer.usage.completion_tokens) == ("In Dijon [1]", 10)


def test_events_hold_line_breaks_and_no_reasoning(index, llm):
    llm.reply = lambda prompt: iter(["<th", "ink>Paris?</think>", "Dijon [1]", "\n\ndata: France"])
    (first, _), *texts, (last, answer) = streamed(index)
    assert (first, last) == ("passages", "answer")
    assert texts == [("text", "Dijon [1]"), ("text", "\n\ndata: France")]
    assert answer["citations"][0]["doc_id"] == "eiffel"


def test_a_failure_halfway_ends_the_stream_with_an_error_and_is_logged(index, llm, caplog):
    llm.reply = lambda prompt: iter(["In", RuntimeError("the engine died")])
    _, text, (name, error) = streamed(index)
    assert (text, name) == (("text", "In"), "error") and "the engine died" in error["detail"]
    (line,) = [record.message for record in caplog.records if record.levelname == "ERROR"]
    assert "POST /v1/ask 200" in line and "the engine died" in line


def test_the_chat_api_streams_the_same_text(index, llm):
    llm.reply = lambda prompt: "He was born in Dijon [1]"
    body = {"model": "c", "stream": True, "messages": [{"role": "user", "content": QUESTION}]}
    reply = Api(index).call("admin", "POST", "/v1/chat/completions", json=body)
    *chunks, done = [line.removeprefix("data: ") for line in reply.text.splitlines() if line]
    pieces = [json.loads(chunk)["choices"][0]["delta"].get("content", "") for chunk in chunks]
    assert done == "[DONE]" and len(pieces) > 6 and "".join(pieces) == "He was born in Dijon [1]"
