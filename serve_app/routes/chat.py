"""The OpenAI-compatible routes. A collection is a model."""

import time
from typing import Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Request, Response
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from ngm_core import Answer, NgmError, SearchResult
from ngm_core.errors import InputError
from ngm_core.questions.request import MAX_QUESTION_CHARACTERS, MAX_TURNS, make_request
from ngm_core.records import Where

from ..replies import Calling, event, event_stream, problem, reply, status_of

router = APIRouter()
_DONE = format_sse_event(data_str="[DONE]")


class Message(BaseModel):
    role: str
    content: str | list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        parts: list[dict[str, Any]] = self.content if isinstance(self.content, list) else [{"text": self.content}]
        return "\n".join(part["text"] for part in parts if isinstance(part.get("text"), str))


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class Chat(BaseModel):
    """Sampling parameters, tools and system messages are accepted and ignored."""

    model: str
    messages: list[Message] = Field(min_length=1)
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1
    k: int = 5
    where: Where | None = None
    preset: str = "default"


@router.get("/models")
async def models(caller: Calling) -> dict[str, Any]:
    return {"object": "list", "data": [await model(name, caller) for name in caller.names]}


@router.get("/models/{name}")
async def model(name: str, caller: Calling) -> dict[str, Any]:
    return {"id": caller.name(name), "object": "model", "created": 0, "owned_by": "ngm"}


@router.post("/chat/completions", responses={200: {"content": {"text/event-stream": {}}}})
async def complete(body: Chat, caller: Calling, http: Request) -> Response:
    """Answers the last user message, with the earlier ones as history. The reply also has `citations` and `notes`."""
    turns = [each for each in body.messages if each.role in ("user", "assistant")]
    if not turns or turns[-1].role != "user":
        raise InputError("The last message must be the user's question.")
    history = [{"role": each.role, "content": each.text[:MAX_QUESTION_CHARACTERS]} for each in turns[-MAX_TURNS:-1]]
    request = make_request(turns[-1].text, body.k, body.where, body.preset, history=history)
    head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": body.model}
    if not body.stream:
        answer = await caller.ask(body.model, request)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": answer.text + _notes(answer)},
            "finish_reason": "stop",
        }
        rest = {"choices": [choice], "usage": _usage(answer), "citations": answer.citations, "notes": answer.notes}
        return reply(head | {"object": "chat.completion"} | rest)

    def chunk(delta: dict[str, str], finish: str | None = None, **more: Any) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return event(head | {"object": "chat.completion.chunk", "choices": choices} | more)

    def encode(piece: SearchResult | str | NgmError) -> bytes:
        if isinstance(piece, NgmError):
            return event(problem("/v1/chat/", status_of(piece), str(piece)))
        if not isinstance(piece, Answer):
            return chunk({"content": piece} if isinstance(piece, str) else {"role": "assistant", "content": ""})
        wants_usage = body.stream_options and body.stream_options.include_usage
        usage = chunk({}, choices=[], usage=_usage(piece)) if wants_usage else b""
        notes = chunk({"content": _notes(piece)}) if piece.notes else b""
        return notes + chunk({}, "stop", citations=piece.citations, notes=piece.notes) + usage + _DONE

    return event_stream(http.scope, await caller.stream(body.model, request), encode)


def _notes(answer: Answer) -> str:
    """Chat clients show only the content."""
    return "".join(f"\n\n{note}" for note in answer.notes)


def _usage(answer: Answer) -> dict[str, int]:
    prompt, completion = answer.usage.prompt_tokens, answer.usage.completion_tokens
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
