"""Results and refusals as HTTP replies."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Scope

from ngm_core import NgmError, SearchResult
from ngm_core.errors import ForbiddenError, InputError, ModelError, NotFoundError

from .access import Caller, TooSlowError
from .logs import note_fault

_STATUS = {NotFoundError: 404, InputError: 422, ForbiddenError: 403, ModelError: 502, TooSlowError: 504}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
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


def reported(scope: Scope, error: NgmError) -> int:
    """The status of an error that the caller is told of. If it is the server's fault, the log is told too."""
    if (status := status_of(error)) >= 500:
        note_fault(scope, error)
    return status


def problem(path: str, status: int, detail: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": detail, "type": kind}} if path.startswith(_OPENAI_PATHS) else {"detail": detail}


def refusal(path: str, status: int, detail: str, headers: Any = None) -> Response:
    return Response(
        json.dumps(problem(path, status, detail)), status, headers or _HEADERS.get(status), "application/json"
    )


def event(value: object, name: str | None = None) -> bytes:
    return format_sse_event(data_str=to_json(value).decode(), event=name)


def event_stream(
    scope: Scope,
    pieces: AsyncGenerator[SearchResult | str],
    encode: Callable[[SearchResult | str | NgmError], bytes],
) -> Response:
    """A route that may also reply with plain JSON cannot be a generator, so it returns this."""

    async def events() -> AsyncIterator[bytes]:
        async with aclosing(pieces):
            try:
                async for piece in pieces:
                    yield encode(piece)
            except NgmError as error:
                reported(scope, error)
                yield encode(error)

    return EventSourceResponse(events(), headers=_UNBUFFERED)
