"""Events, heartbeats, cancellation, back-pressure, and the lanes that keep work apart."""

import contextlib
import socket

import pytest
from support import server, tenants
from support.scripted_model import Raw
from support.tenants import ENDLESS, FIRST_TICKET, HANG
from support.trials import RUNNING_GENERATIONS, STREAM, WAITING_GENERATIONS

ANN = tenants.token()
BOB = tenants.token("tenant02", "bob")
QUESTION = {"question": "How long do refunds take?"}
SQL = {"sql": FIRST_TICKET}
WAITING_QUERIES = 'querygate_lane_requests{lane="query",state="waiting"}'


def steps(response):
    return [data["step"] if name == "status" else name for name, data in response.events]


def hang(service, token=ANN, headers=STREAM):
    return contextlib.closing(service.send("POST", "/v1/ask", {"question": HANG}, token, headers))


def test_the_events_of_ask(start, model):
    service = start()
    response = service.stream("/v1/ask", QUESTION, ANN)
    assert response.headers["Content-Type"] == "text/event-stream"
    assert steps(response) == ["generating", "executing", "done"]
    assert response.events[-1][1]["rows"] == [["Ticket 1 of tenant01"]]

    model.say("SELECT ssn FROM tickets")
    assert steps(service.stream("/v1/ask", QUESTION, ANN)) == [
        "generating",
        "correcting",
        "executing",
        "done",
    ]
    model.say(*["DELETE FROM tickets"] * 2)
    assert service.stream("/v1/ask", QUESTION, ANN).events[-1][1]["status"] == "blocked"
    model.say(Raw(b"no", status=401))
    failed = service.stream("/v1/ask", QUESTION, ANN)
    assert (steps(failed), failed.events[-1][1]["status"]) == (["generating", "error"], 503)


def test_the_events_of_rewrite_and_search(service):
    rewrite = service.stream("/v1/rewrite", QUESTION, ANN)
    assert steps(rewrite) == ["rewriting_query", "queries_ready", "done"]
    assert rewrite.events[1][1]["queries"] == rewrite.events[2][1]["queries"]

    search = service.stream("/v1/search", QUESTION, ANN)
    order = ["rewriting_query", "queries_ready", "searching", "sources", "token", "done"]
    assert list(dict.fromkeys(steps(search))) == order
    text = "".join(data["text"] for name, data in search.events if name == "token")
    assert text == search.events[-1][1]["answer"] == "Refunds are slow at tenant01 [1]."


@pytest.mark.parametrize(
    ("accepted", "given"),
    [
        ("*/*", "application/json"),
        ("application/json, text/event-stream;q=0", "application/json"),
        ("Text/Event-Stream, application/json;q=0", "text/event-stream"),
    ],
)
def test_only_a_client_that_accepts_events_gets_them(service, accepted, given):
    assert (
        service.post("/v1/ask", QUESTION, ANN, headers={"Accept": accepted}).headers["Content-Type"] == given
    )


def test_a_bad_request_for_a_stream_keeps_its_status(service):
    assert service.stream("/v1/ask", {"question": ""}, ANN).status == 422


def test_running_and_waiting_streams_get_heartbeats(start, model):
    service = start(server={"heartbeat_ms": 100, "max_generations": 1})
    with hang(service) as first:
        running = first.getresponse()
        with hang(service) as second:
            waiting = second.getresponse()
            assert b'data: {"step":"queued"}\n' in iter(waiting.readline, b"")
            for response in (running, waiting, running, waiting):
                assert b": heartbeat\n" in iter(response.readline, b"")
            model.release.set()
            assert b"event: done" in running.read()
            assert b"event: done" in waiting.read()


@pytest.mark.parametrize("headers", [STREAM, {}], ids=["stream", "plain"])
def test_leaving_cancels_the_generation(start, model, headers):
    service = start()
    with hang(service, headers=headers):
        assert model.holding.wait(server.PATIENCE_S)
    assert model.client_left.wait(server.PATIENCE_S)
    server.eventually(lambda: service.get("/v1/audit?status=cancelled", ANN).json["records"])
    server.eventually(lambda: service.metric('querygate_requests_total{route="/v1/ask",status="499"}') == 1)


def test_leaving_cancels_the_query(start, endless_queries):
    service = start(database={"timeout_ms": 600000})
    with contextlib.closing(service.send("POST", "/v1/run", {"sql": ENDLESS}, ANN)):
        server.eventually(endless_queries)
    server.eventually(lambda: not endless_queries())


def test_leaving_the_queue_asks_the_model_nothing(start, model):
    service = start(server={"max_generations": 1})
    with hang(service):
        assert model.holding.wait(server.PATIENCE_S)
        with hang(service):
            server.eventually(lambda: service.metric(WAITING_GENERATIONS) == 1)
        server.eventually(lambda: service.metric(WAITING_GENERATIONS) == 0)
    assert len(model.requests) == 1


def test_a_client_that_stops_reading_holds_its_place_and_is_then_dropped(start):
    service = start(server={"max_queries": 1, "client_timeout_ms": 3000})
    with contextlib.closing(service.connect()) as reader:
        reader.connect()
        reader.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        service.send("POST", "/v1/run", {"sql": "SELECT repeat('x', 12000000)"}, ANN, connection=reader)
        response = reader.getresponse()
        assert service.post("/v1/run", SQL, ANN).status == 200
        server.eventually(lambda: service.metric("querygate_connections") == 1)
        assert int(response.headers["Content-Length"]) > 12000000


def test_slow_generations_hold_up_nothing_else(start, cleanup):
    service = start(server={"max_generations": 4})
    for number in range(250):
        cleanup.enter_context(hang(service, tenants.token(tenants.NAMES[number % 4])))
    server.eventually(
        lambda: (service.metric(RUNNING_GENERATIONS), service.metric(WAITING_GENERATIONS)) == (4, 246)
    )
    assert service.post("/v1/run", SQL, ANN).json["status"] == "answered"
    assert service.post("/v1/check", SQL, ANN).json["ok"]
    assert (service.get("/healthz").status, service.get("/readyz").status) == (200, 200)


def test_one_tenant_cannot_take_every_generation(start, cleanup):
    service = start(server={"max_generations": 4, "per_tenant": {"open_requests": 5}})
    for _ in range(5):
        cleanup.enter_context(hang(service))
    server.eventually(
        lambda: (service.metric(RUNNING_GENERATIONS), service.metric(WAITING_GENERATIONS)) == (3, 2)
    )
    crowded = service.post("/v1/ask", QUESTION, ANN)
    assert (crowded.status, crowded.json["code"]) == (429, "too_many_open_requests")
    assert int(crowded.headers["Retry-After"]) > 0
    assert service.post("/v1/ask", QUESTION, BOB).json["status"] == "answered"


@pytest.mark.parametrize("token", [ANN, server.mint(None)], ids=["a tenant", "callers with none"])
def test_one_tenant_cannot_take_every_connection_to_the_database(endless_queries, start, cleanup, token):
    service = start(database={"max_connections": 4, "timeout_ms": 600000}, server={"max_queries": 8})
    for _ in range(9):
        cleanup.callback(service.send("POST", "/v1/run", {"sql": ENDLESS}, token).close)
    server.eventually(lambda: endless_queries() == 3 and service.metric(WAITING_QUERIES) == 3)
    assert service.post("/v1/run", SQL, BOB).json["status"] == "answered"
    assert service.post("/v1/check", SQL, ANN).json["ok"]
    cleanup.close()
    server.eventually(lambda: not endless_queries())


def test_a_turn_that_never_comes(start, model):
    service = start(server={"max_generations": 1, "queue_timeout_ms": 100})
    with hang(service):
        assert model.holding.wait(server.PATIENCE_S)
        late = service.post("/v1/ask", QUESTION, BOB)
    assert (late.status, late.json["code"]) == (503, "overloaded")


def test_rates_are_per_tenant(start):
    service = start(server={"per_tenant": {"requests_per_minute": 3, "questions_per_minute": 1}})
    assert [service.post("/v1/ask", QUESTION, ANN).status for _ in range(2)] == [200, 429]
    assert service.post("/v1/check", SQL, ANN).status == 200
    limited = service.post("/v1/check", SQL, tenants.token(user="colleague"))
    assert (limited.status, "requests_per_minute" in limited.json["detail"]) == (429, True)
    assert 0 < int(limited.headers["Retry-After"]) <= 20
    assert service.post("/v1/check", SQL, BOB).status == 200
