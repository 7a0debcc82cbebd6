"""HTTP itself: framing, limits, CORS and the page."""

import json
import re
import socket

import pytest
from support import command, server, tenants

ANN = tenants.token()
BODY = json.dumps({"sql": "SELECT 41 + 1"}).encode()
HEAD = f"POST /v1/run HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ANN}\r\n".encode()
REQUEST = HEAD + b"Content-Length: %d\r\n\r\n" % len(BODY) + BODY
LAST = b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
ORIGIN = "https://app.example.com"


def connect(service):
    client = socket.create_connection(("127.0.0.1", service.port), timeout=server.PATIENCE_S)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return client


def talk(service, *pieces):
    """Sends the pieces, and reads until the server closes."""
    with connect(service) as client:
        for piece in pieces:
            client.sendall(piece)
        return client.makefile("rb").read()


def statuses(received):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", received)]


def test_pipelined_and_split_requests(service):
    assert talk(service, REQUEST * 200 + LAST).count(b"[[42]]") == 200
    assert b"[[42]]" in talk(service, *(bytes([byte]) for byte in REQUEST + LAST))


def test_a_chunked_body_and_an_ignored_upgrade(service):
    chunks = b"5\r\n%b\r\n%x\r\n%b\r\n0\r\n" % (BODY[:5], len(BODY) - 5, BODY[5:])
    head = HEAD + b"Connection: Upgrade\r\nUpgrade: h2c\r\nEmpty:\r\nTransfer-Encoding: chunked\r\n\r\n"
    assert b"[[42]]" in talk(service, head + chunks + b"Authorization: in a trailer\r\n\r\n" + LAST)


def test_a_client_that_waits_to_continue(service):
    with connect(service) as client:
        client.sendall(HEAD + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(BODY))
        assert statuses(client.recv(1000)) == [100]
        client.sendall(BODY + LAST)
        assert b"[[42]]" in client.makefile("rb").read()


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"hello\r\n\r\n", 400),
        (HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
        (HEAD + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        (HEAD + b"Content-Length: -1\r\n\r\n", 400),
        (HEAD + b"Note: a\0b\r\n\r\n", 400),
        (HEAD + b"Note: " + b"a" * 40000 + b"\r\n\r\n", 431),
        (HEAD + b"Content-Length: 99999999999\r\n\r\n", 413),
        (HEAD + b"Transfer-Encoding: chunked\r\n\r\n" + (b"400\r\n" + b" " * 1024 + b"\r\n") * 300, 413),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_what_cannot_be_read_ends_the_connection(service, request_bytes, status):
    received = talk(service, request_bytes + REQUEST)
    assert statuses(received) == [status]
    assert json.loads(received.partition(b"\r\n\r\n")[2])["status"] == status


def test_two_credentials_count_as_none(service):
    twice = REQUEST.replace(b"Host: x", b"authorization: Bearer " + ANN.encode())
    assert statuses(talk(service, twice + LAST)) == [401, 200]


def test_the_limit_on_a_body(service):
    assert service.post("/v1/run", BODY.ljust(256 * 1024), ANN).status == 200
    for size in (256 * 1024 + 1, 8 << 20):
        response = service.post("/v1/run", BODY.ljust(size), ANN)
        assert (response.status, "256 KiB" in response.json["detail"]) == (413, True)


def test_routes_and_methods(service):
    for path in (
        "/v1",
        "/v1/run/",
        "/v1/audit/",
        "/v1/audit/a/b",
        "/assets/../querygate.yaml",
        "/assets/none.js",
    ):
        assert service.get(path, ANN).status == 404
    wrong = service.get("/v1/run", ANN)
    assert (wrong.status, wrong.headers["Allow"]) == (405, "POST")
    assert talk(service, b"HEAD /healthz HTTP/1.0\r\n\r\n").endswith(b"Content-Length: 15\r\n\r\n")


def test_a_stream_over_http_1_0_has_no_chunks(service):
    body = b'{"question": "why"}'
    head = f"POST /v1/ask HTTP/1.0\r\nAuthorization: bearer {ANN}\r\nAccept: text/event-stream\r\n".encode()
    received = talk(service, head + b"Content-Length: %d\r\n\r\n" % len(body) + body)
    assert re.fullmatch(rb"(event: \w+\ndata: .*\n\n){3}", received.partition(b"\r\n\r\n")[2])


def test_a_stalled_client_is_dropped(start):
    service = start(server={"client_timeout_ms": 100})
    assert talk(service, REQUEST[:-1]) == b""
    assert talk(service) == b""


def test_the_limit_on_connections(start):
    service = start(server={"max_connections": 2})
    with connect(service), connect(service):
        received = talk(service)
    assert (statuses(received), b"Retry-After" in received, b"max_connections" in received) == (
        [503],
        True,
        True,
    )


def test_cors_is_off_by_default(service):
    assert service.request("OPTIONS", "/v1/run", headers={"Origin": ORIGIN}).status == 403
    response = service.post("/v1/run", BODY, ANN, headers={"Origin": ORIGIN})
    assert not [name for name in response.headers if name.startswith("Access-Control")]
    assert service.post("/mcp", {}, ANN, headers={"Origin": ORIGIN}).status == 403


def test_cors_admits_listed_origins_only(start):
    service = start(server={"cors_origins": [ORIGIN]})
    preflight = service.request("OPTIONS", "/v1/run", headers={"Origin": ORIGIN})
    assert (preflight.status, preflight.headers["Access-Control-Allow-Origin"]) == (204, ORIGIN)
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    for origin, allowed in ((ORIGIN, ORIGIN), (ORIGIN + ".example.net", None), ("null", None)):
        for token in (ANN, None):
            headers = service.post("/v1/run", BODY, token, headers={"Origin": origin}).headers
            assert (headers["Access-Control-Allow-Origin"], headers["Vary"]) == (allowed, "Origin")


def test_the_page_is_built_in(service):
    page = service.get("/")
    assert page.text == (command.ROOT / "web/index.html").read_text()
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    for name in re.findall(r'"(assets/[^"]+)"', page.text):
        assert service.get(f"/{name}").status == 200
    assert service.get("/assets/app.js").headers["Content-Type"].startswith("text/javascript")
