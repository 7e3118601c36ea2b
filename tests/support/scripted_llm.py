"""An OpenAI-compatible endpoint that says what a test tells it to."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ngm_core import Index, load_settings


class ScriptedLLM(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint. `reply` maps a prompt to text, or to an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda prompt: "unscripted"
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        reply = self.server.reply(body["messages"][-1]["content"])
        if isinstance(reply, int):
            status, payload = reply, {"error": {"message": f"refused {self.headers['Authorization']}"}}
        else:
            text, finish = reply if isinstance(reply, tuple) else (reply, "stop")
            choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
            status, payload = 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def with_llm(index, **settings):
    return Index.open(index.path, load_settings(llm={"model": "scripted"} | settings))
