"""An OpenAI-compatible server that says what a test tells it to.

with ScriptedModel() as model:
    model.say("SELECT 1", Reply("SELECT 2 AND", finish="length"), Raw(b"busy", status=503))
    ...  # point the configuration's `model` section at model.config
    assert "tickets" in model.prompt(0)
"""

import json
import select
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """A well-formed reply, streamed if the request asks for that."""

    text: str | None
    finish: str = "stop"
    extra: dict = field(default_factory=dict)  # more fields of the message, such as `reasoning`
    usage: dict | None = None
    piece: int = 4  # characters in each streamed event
    hold: threading.Event | None = None  # after the first event, wait for this or for the client to leave


@dataclass
class Raw:
    """Exact bytes. Each item of a list is written by itself."""

    body: bytes | Sequence[bytes]
    status: int = 200
    content_type: str = "application/json"


Script = str | Reply | Raw | Callable[[dict], "str | Reply | Raw"]


def event(delta: dict, finish: str | None = None) -> bytes:
    """One event of a streamed reply."""
    return _data({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


def _data(value: dict) -> bytes:
    return b"data: " + json.dumps(value, ensure_ascii=False).encode() + b"\n\n"


def _events(reply: Reply) -> list[bytes]:
    text = reply.text or ""
    events = [event(reply.extra)] if reply.extra else []
    events += [event({"content": text[i : i + reply.piece]}) for i in range(0, len(text), reply.piece)]
    events.append(event({}, reply.finish))
    if reply.usage:
        events.append(_data({"choices": [], "usage": reply.usage}))
    return [*events, b"data: [DONE]\n\n"]


def _whole(reply: Reply) -> bytes:
    message = {"role": "assistant", "content": reply.text, **reply.extra}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish}
    return json.dumps({"choices": [choice], "usage": reply.usage}).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ScriptedModel"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self._send(Raw(b'{"object": "list", "data": [{"id": "scripted"}]}'))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.next_reply(request, dict(self.headers))
        if isinstance(reply, Raw):
            self._send(reply)
        elif request.get("stream"):
            self._send(Raw(_events(reply), content_type="text/event-stream"), reply.hold)
        else:
            self._send(Raw([b" ", _whole(reply)]), reply.hold)

    def _send(self, raw: Raw, hold: threading.Event | None = None):
        self.send_response(raw.status)
        self.send_header("Content-Type", raw.content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in filter(None, [raw.body] if isinstance(raw.body, bytes) else raw.body):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
            if hold:
                self._wait(hold)
        self.wfile.write(b"0\r\n\r\n")

    def _wait(self, hold: threading.Event):
        self.server.holding.set()
        while not hold.is_set():
            if select.select([self.connection], [], [], 0.02)[0] or self.server.closed:
                self.server.client_left.set()
                raise ConnectionError


class ScriptedModel(ThreadingHTTPServer):
    """Gives the queued replies in order, then `default`, or HTTP 500 if there is none."""

    request_queue_size = 512

    def __init__(self, *replies: Script, default: Script | None = None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.config = {"url": self.url, "name": "scripted"}
        self.default = default
        self.requests: list[dict] = []
        self.headers: list[dict] = []
        self.holding = threading.Event()  # a held reply has begun
        self.client_left = threading.Event()  # its client hung up
        self.closed = False
        self._replies = deque(replies)
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed = True
        self.shutdown()
        self.server_close()

    def say(self, *replies: Script) -> None:
        self._replies.extend(replies)

    def prompt(self, index: int) -> str:
        """The text of all of one request's messages."""
        return "\n".join(message["content"] for message in self.requests[index]["messages"])

    def next_reply(self, request: dict, headers: dict) -> Reply | Raw:
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            script = self._replies.popleft() if self._replies else self.default
        if callable(script):
            script = script(request)
        if script is None:
            return Raw(b'{"error": {"message": "the script has run out"}}', status=500)
        return Reply(script) if isinstance(script, str) else script
