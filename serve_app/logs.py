"""The server's log, on standard error: a line for each request, and one for each fault that it works around."""

import logging
import re
import time
from uuid import uuid4

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ngm_core.execution.process import log_to_stderr, take_over_process

_LINE = "%(asctime)s %(levelname)s %(name)s %(message)s"
LINE_START = re.compile(r"[\d-]+ [\d:,]+ [A-Z]+ (?:ngm_core|serve_app)\b")
_PLAIN_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_PATH_CHARACTERS = 200
_CALLER_LEFT = 499  # in place of a status, as nginx has it
_log = logging.getLogger("serve_app.requests")


def take_over_replica() -> None:
    take_over_process()
    log_to_stderr(logging.INFO, _LINE)


def note_fault(scope: Scope, error: Exception) -> None:
    """For the request's line. Only the server's own faults are noted: a caller's mistake quotes the caller's text."""
    scope["fault"] = str(error)


class RequestLog:
    """Questions, filters and names are private, so neither the body nor the query string is logged."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), None

        async def watched(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception as error:
            status, scope["fault"] = status or 500, repr(error)
            raise
        finally:
            _log_request(scope, status or _CALLER_LEFT, time.perf_counter() - started)


def _log_request(scope: Scope, status: int, seconds: float) -> None:
    """Ray Serve's proxy gives each request an id, unless the caller did, and returns it as X-Request-ID."""
    given = Headers(scope=scope).get("x-request-id", "")
    request_id = given if _PLAIN_ID.fullmatch(given) else uuid4().hex
    line = f"{scope['method']} {scope['path'][:_PATH_CHARACTERS]} {status} {1000 * seconds:.1f}ms id={request_id}"
    if "fault" in scope:
        _log.error("%s fault=%s", line, scope["fault"])
    else:
        _log.info("%s", line)
