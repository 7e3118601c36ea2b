"""The HTTP interface, as a client sees it."""

import json

from starlette.testclient import TestClient

from ngm_core import load_settings
from serve_app.access import Collection, Service
from serve_app.http import make_app


def events(reply):
    """Server-sent events, as (name, value)."""
    lines = (line.partition(": ")[2] for line in reply.iter_lines() if line)
    return ((name, json.loads(next(lines))) for name in lines)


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
