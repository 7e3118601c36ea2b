"""What every request passes first: who is calling, and how much they send."""

import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .access import Service
from .replies import refusal

MAX_BODY_BYTES = 8 << 20  # room for a full batch of the longest questions
_UPLOADS = {"/v1/documents", "/v1/files"}
_OPEN_PATHS = re.compile(r"/|/healthz|/static/[\w.-]+")  # they hold no data


class Guard:
    """With keys, a request must bear one. Without, the server answers only this machine, and only under a loopback
    name: a web page can point its own domain at this machine, and would then pass for the same origin."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        service, size = self._service, 0
        limit = service.limits.max_upload_mb << 20 if scope["path"] in _UPLOADS else MAX_BODY_BYTES

        async def bounded() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > limit:
                raise HTTPException(413, f"The body is over {limit:,} bytes. Send less.")
            return message

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                service.metrics.requests.labels(getattr(scope.get("route"), "path", "other"), message["status"]).inc()
            await send(message)

        app = self._refusal(scope) or self._app
        service.running += 1
        try:
            await app(scope, bounded, counted)
        finally:
            service.running -= 1

    def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], Headers(scope=scope)
        if self._service.draining:
            return refusal(path, 503, "The server is shutting down.")
        if _OPEN_PATHS.fullmatch(path):
            return None
        scheme, _, key = headers.get("authorization", "").partition(" ")
        scope["caller"] = self._service.caller(key.strip() if scheme.lower() == "bearer" else "")
        if not scope["caller"]:
            return refusal(path, 401, "Send the server's key as `Authorization: Bearer KEY`.")
        if self._service.keys:
            return None
        host, peer = headers.get("host", ""), (scope.get("client") or [""])[0]
        if not is_loopback(peer) or not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return refusal(path, 403, "Without NGM_API_KEY, call this server from its own machine, as localhost.")
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != host
        if foreign or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return refusal(path, 403, "Pages from another origin cannot call this server.")
        return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
