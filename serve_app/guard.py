"""Who may call the server."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1 << 20


class Guard:
    """With a key, every request but the health check must bear it. Without one, the server answers only under a
    loopback name: a web page can point its own domain at this machine, and would then pass for the same origin."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != "/healthz" and (refusal := self._refusal(Headers(scope=scope))):
            return await refusal(scope, receive, send)
        size = 0

        async def bounded() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over {MAX_BODY_BYTES} bytes. Send less.")
            return message

        await self._app(scope, bounded, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "")
        if self._key:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), self._key.encode()):
                return None
            detail = "Send the server's key as `Authorization: Bearer KEY`."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return JSONResponse({"detail": "Without NGM_API_KEY, call this server as localhost or 127.0.0.1."}, 403)
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return JSONResponse({"detail": "Pages from another origin cannot call this server."}, 403)
        return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
