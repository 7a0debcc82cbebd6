"""A running `querygate serve`, and a small client for it.

config = write_config(database=..., policy=..., auth=server.AUTH)
with server.serve(config) as service:
    token = server.mint("acme", "ann", ["sales"])
    assert service.post("/v1/run", {"sql": "SELECT 1"}, token).json["rows"] == [[1]]
"""

from __future__ import annotations

import base64
import contextlib
import hmac
import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from support.command import BINARY

SECRET = "a secret for tests, of more than 32 bytes"
AUTH = {"jwt": {"secret_env": "QUERYGATE_JWT_SECRET", "audience": "querygate"}}
INSPECT = "querygate:inspect"
PATIENCE_S = 60
# Modules mint their tokens when pytest collects them, which may be hours before their tests run.
TOKEN_LIFETIME_S = 7 * 86400

T = TypeVar("T")


def mint(tenant: str | None, user: str | None = "ann", groups: Sequence[str] = (), **claims: Any) -> str:
    """An HS256 token that AUTH accepts. `claims` add to or replace its own, as in scope=INSPECT."""

    def encode(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    expiry = int(time.time()) + TOKEN_LIFETIME_S
    claims = {"tenant_id": tenant, "sub": user, "groups": groups, "aud": "querygate", "exp": expiry, **claims}
    payload = json.dumps({name: value for name, value in claims.items() if value is not None})
    signed = encode(b'{"alg":"HS256","typ":"JWT"}') + b"." + encode(payload.encode())
    return (signed + b"." + encode(hmac.digest(SECRET.encode(), signed, "sha256"))).decode()


def eventually(probe: Callable[[], T | None]) -> T:
    """Waits for `probe` to give something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {PATIENCE_S} s")
        time.sleep(0.01)
    return found


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    @property
    def events(self) -> list[tuple[str, Any]]:
        """Of a stream: each event's name and data, without the heartbeats."""
        found = re.findall(r"^event: (.*)\ndata: (.*)\n\n", self.text, re.MULTILINE)
        return [(name, json.loads(data)) for name, data in found]


@dataclass
class Client:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        token: str | None = None,
        headers: dict[str, str] | None = None,
        connection: http.client.HTTPConnection | None = None,
    ) -> http.client.HTTPConnection:
        """Sends a request without waiting for the response. A body that is not bytes is sent as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, ensure_ascii=False).encode()
        standard = {"Content-Type": "application/json"} if body is not None else {}
        if token is not None:
            standard["Authorization"] = f"Bearer {token}"
        connection = connection or self.connect()
        connection.request(method, path, body, standard | (headers or {}))
        return connection

    def request(self, method: str, path: str, *arguments: Any, **options: Any) -> Response:
        with contextlib.closing(self.send(method, path, *arguments, **options)) as connection:
            return receive(connection)

    def get(self, path: str, token: str | None = None, **options: Any) -> Response:
        return self.request("GET", path, None, token, **options)

    def post(self, path: str, body: Any, token: str | None = None, **options: Any) -> Response:
        return self.request("POST", path, body, token, **options)

    def stream(self, path: str, body: Any, token: str) -> Response:
        return self.post(path, body, token, headers={"Accept": "text/event-stream"})


def receive(connection: http.client.HTTPConnection) -> Response:
    response = connection.getresponse()
    return Response(response.status, response.headers, response.read().decode())


@dataclass
class Service(Client):
    process: subprocess.Popen[bytes]
    log_path: Path

    def log(self, event: str) -> list[dict[str, Any]]:
        """The log's lines about one kind of event."""
        lines = self.log_path.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if f'"event":"{event}"' in line]

    def metric(self, series: str) -> float:
        """The value of a series, such as 'querygate_running{lane="model"}'; 0 if it is absent."""
        found = re.search(rf"^{re.escape(series)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0

    def resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 1e6


@contextlib.contextmanager
def serve(config: Path, port: int = 0, env: dict[str, str] | None = None) -> Iterator[Service]:
    """Serves on loopback, on a free port unless one is given. Fails unless it ends cleanly or is killed."""
    command = [str(BINARY), "serve", "--config", str(config), "--listen", f"127.0.0.1:{port}"]
    environment = {**os.environ, "QUERYGATE_JWT_SECRET": SECRET, **(env or {})}
    with tempfile.NamedTemporaryFile(prefix="querygate-", suffix=".log") as log:
        process = subprocess.Popen(command, stderr=log, env=environment)
        service = Service(port, process, Path(log.name))
        try:
            eventually(lambda: service.log("listening") or process.poll() is not None)
            if process.poll() is None:
                service.port = int(service.log("listening")[0]["url"].rpartition(":")[2])
                yield service
                process.terminate()
            if process.wait(PATIENCE_S) not in (0, -signal.SIGKILL):
                raise RuntimeError(f"exit {process.returncode}: {service.log_path.read_text()[-8000:]}")
        finally:
            process.kill()
            process.wait()
