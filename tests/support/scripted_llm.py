"""An OpenAI-compatible endpoint that says what a test tells it to."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ngm_core import Index, load_settings

USAGE = {"prompt_tokens": 100, "completion_tokens": 10}


class ScriptedLLM(ThreadingHTTPServer):
    """`reply` maps a prompt to an HTTP status, to text, to (text, finish reason), or to an iterator of pieces.

    A request for a stream gets text word by word, and pieces as they come. A piece that is an exception is sent as an
    error, as when an engine fails halfway.
    """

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
            return self._send(reply, {"error": {"message": f"refused {self.headers['Authorization']}"}})
        text, finish = reply if isinstance(reply, tuple) else (reply, "stop")
        if body.get("stream"):
            return self._stream(re.findall(r"\s*\S+|\s+", text) if isinstance(text, str) else text, finish)
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
        self._send(200, {"choices": [choice], "usage": USAGE})

    def _send(self, status, payload):
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, pieces, finish):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for piece in pieces:
            if isinstance(piece, Exception):
                return self._event({"error": {"message": str(piece)}})
            self._event({"choices": [{"index": 0, "delta": {"content": piece}, "finish_reason": None}]})
        self._event({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        self._event({"choices": [], "usage": USAGE})
        self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, payload):
        self.wfile.write(f"data: {json.dumps(payload)}\n\n".encode())

    def log_message(self, *_):
        pass


def with_llm(index, **settings):
    return Index.open(index.path, load_settings(llm={"model": "scripted"} | settings))
