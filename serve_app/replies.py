"""Results and refusals as HTTP replies."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

from ngm_core import NgmError, SearchResult
from ngm_core.errors import ForbiddenError, InputError, ModelError, NotFoundError

from .access import Caller, TooSlowError

_STATUS = {NotFoundError: 404, InputError: 422, ForbiddenError: 403, ModelError: 502, TooSlowError: 504}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_OPENAI_PATHS = "/v1/chat/", "/v1/models"


class Problem(BaseModel):
    detail: str | None = None
    error: dict[str, Any] | None = None  # in its place, on the OpenAI-compatible paths


PROBLEMS: dict[int | str, Any] = {each: {"model": Problem} for each in (400, 401, 403, 404, 413, 422, 502, 503, 504)}


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


Calling = Annotated[Caller, Depends(_caller)]


def reply(value: object, status: int = 200) -> Response:
    """The records are typed already, so FastAPI's second validation of them is skipped."""
    return Response(to_json(value), status, media_type="application/json")


def status_of(error: NgmError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 503)


def problem(path: str, status: int, detail: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": detail, "type": kind}} if path.startswith(_OPENAI_PATHS) else {"detail": detail}


def refusal(path: str, status: int, detail: str, headers: Any = None) -> Response:
    return Response(
        json.dumps(problem(path, status, detail)), status, headers or _HEADERS.get(status), "application/json"
    )


def event(value: object, name: str = "") -> bytes:
    return f"event: {name}\n".encode() * bool(name) + b"data: %b\n\n" % to_json(value)


def event_stream(
    pieces: AsyncGenerator[SearchResult | str], encode: Callable[[SearchResult | str | NgmError], bytes]
) -> Response:
    async def events() -> AsyncIterator[bytes]:
        async with aclosing(pieces):
            try:
                async for piece in pieces:
                    yield encode(piece)
            except NgmError as error:
                yield encode(error)

    return StreamingResponse(events(), headers={"Cache-Control": "no-store"}, media_type="text/event-stream")
